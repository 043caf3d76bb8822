"""The last step of an enrolment that ends in a pass, and stores no sample."""

from functools import partial
from typing import Any

from station.domain.people import Consent, Person
from station.domain.traits import Trait, in_words
from station.gui.pages.enroll_review import ReviewStep
from station.gui.pages.overrides import ask_override
from station.gui.previews import Record
from station.pipeline.checks import Held
from station.support.language import tr


def pass_details(fields: dict[str, str]) -> dict[str, Any]:
    """From the fields of a record, as `desk.passes` takes them."""
    return {"name": fields.get("name", ""), "host": fields.get("host", ""), "until": fields.get("access_until")}


class PassReviewStep(ReviewStep):
    """`saved` comes with the pass that was issued."""

    def _subject(self) -> dict[str, Any]:
        return pass_details(self._fields)

    def _summarise(self, consent: Consent, known: Person | None = None) -> None:
        details = self._subject()
        host = details["host"] and tr("Host: {name}", name=details["host"])
        until = tr("pass until {time}", time=details["until"] or tr("the end of the day"))
        self.summary.setText("  ·  ".join(filter(None, (details["name"], host, until))))

    def _state(self, text: object, tone: str, ready: bool = False) -> None:
        super()._state(text, tone, ready)
        self.merge_button.hide()

    def _show_other(self, review: int, other: Record | None) -> None:
        if other and review == self._review and not other.person.access.bar:
            super()._show_other(review, other)

    def _allow_duplicate(self) -> None:
        text = tr(
            "Issue the pass, since this visitor is not {id}. The supervisor and the reason are logged.",
            id=self._earlier,
        )
        ask_override(self, self._shell, tr("Allow the pass"), text, partial(self._override, "allow_duplicate"))

    def _check_samples(self, samples: Held) -> None:
        review = self._review

        def checked(cautions: list[str]) -> None:
            if review == self._review:
                found = tr(
                    "✓ The pass will need the {traits} at every visit. None of these samples will be kept.",
                    traits=in_words(samples),
                )
                self._state("\n".join([found, *cautions]), "warn" if cautions else "good", True)

        if missing := [trait for trait in Trait if not self._draft.covers(trait)]:
            self._state(tr("Capture the {traits}, or say why that cannot be done.", traits=in_words(missing)), "warn")
        else:
            job = self._approved(lambda desk, **given: desk.passes.check(**given), samples=samples)
            self._shell.front.submit(job, checked, partial(self._refused, review))

    def save(self) -> None:
        samples = {trait.value: [one.sample for one in each] for trait, each in self._draft.samples.items()}
        self._state(tr("Issuing…"), "")
        job = self._approved(lambda desk, **given: desk.passes.issue(**given), consent=self._consent, **samples)
        self._shell.front.submit(job, self.saved.emit, partial(self._refused, self._review, ready=True))
