"""The samples that one person's rows give, and enrolling those that can be used."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from station.capture.manifest import Row
from station.desk.engine import Engine
from station.desk.importing.plan import Plan
from station.domain.people import NOT_IMPORTED, Person
from station.domain.traits import Trait, in_words
from station.errors import CaptureError, EnrolmentError, InputError, OddSamplesError, StationError
from station.pipeline.encoder import Readable, Sample
from station.runtime.batching import batch_map
from station.support.language import tr

Captured = Mapping[Trait, Sample | StationError]


@dataclass
class Offer:
    """One person's `rows`, the `samples` that each gave, and why each of the `flawed` ones gave less than it names."""

    rows: dict[str, Row]
    samples: dict[str, dict[Trait, Sample]] = field(default_factory=dict)
    flawed: dict[str, str] = field(default_factory=dict)

    def add(self, place: str, captured: Captured) -> None:
        self.samples[place] = {trait: one for trait, one in captured.items() if not isinstance(one, StationError)}
        causes = list(dict.fromkeys(str(one) for one in captured.values() if isinstance(one, StationError)))
        if unseen := self.rows[place].images.keys() - captured.keys():
            causes.append(tr("The frame shows no usable {traits}.", traits=in_words(unseen, "or")))
        if causes:
            self.flawed[place] = " ".join(causes)

    def usable(self) -> dict[Trait, dict[str, Sample]]:
        """By trait and place: those of the whole rows or, for a trait that these lack, of the flawed ones."""
        found = {
            trait: {place: each[trait] for place, each in self.samples.items() if trait in each} for trait in Trait
        }
        return {
            trait: {place: sample for place, sample in each.items() if place not in self.flawed} or each
            for trait, each in found.items()
            if each
        }

    def lacking(self, known: Person | None, unread: Sequence[str], allowed: bool) -> set[Trait]:
        """The traits that were offered, or may have been among the `unread`, and that the record would be without."""
        absent = set(Trait) - self.usable().keys() - set(known.traits if known else ())
        failed = absent & {trait for row in self.rows.values() for trait in row.images}
        lacking = absent if unread else failed
        if not lacking or allowed:
            return lacking
        if failed:
            cause = tr("No {traits} can be enrolled", traits=in_words(failed, "or"))
        else:
            cause = tr("{place} was not read, and may be the {traits}", place=unread[0], traits=in_words(absent, "or"))
        raise EnrolmentError(
            tr("{cause}, so no sample is taken. Mend that, or record an exception (--allow-partial).", cause=cause),
            "incomplete",
        )

    def enroll(self, enroll: Callable[..., Person], lacking: set[Trait], may_drop: bool) -> Person:
        while True:
            usable = self.usable()
            try:
                samples = {trait.value: list(each.values()) for trait, each in usable.items()}
                return enroll(exceptions=dict.fromkeys(lacking, NOT_IMPORTED), **samples)
            except OddSamplesError as error:
                places = list(usable[trait := Trait(error.trait)])
                odd = [places[place] for place in error.places]
                reason = tr(
                    "The {trait} of {places} is unlike this id's others.", trait=trait.label, places=", ".join(odd)
                )
                # Unless most rows agree and all have the same traits, the rest could still be two people's.
                alike = all(row.images.keys() == self.rows[odd[0]].images.keys() for row in self.rows.values())
                if not (may_drop and alike and 2 * (len(places) - len(odd)) > len(self.rows)):
                    raise EnrolmentError(
                        tr("{reason} Leave that out or, if these are several people, give each an id.", reason=reason)
                    ) from None
                for place in odd:
                    del self.samples[place]
                    self.flawed[place] = reason
                if self.usable().keys() != usable.keys():
                    raise EnrolmentError(reason) from None


def offers(engine: Engine, plans: Sequence[Plan]) -> Generator[Offer]:
    """One for each plan in turn. The images are read only a little ahead."""
    rows = [row for plan in plans for row in plan.rows.values()]
    singles = engine.capture_many(item for row in rows if not row.frame for item in row.images.items())
    frames = batch_map(partial(_from_frame, engine), [row for row in rows if row.frame])
    for plan in plans:
        offer = Offer({place: row for place, row in plan.rows.items() if row.images})
        for place, row in offer.rows.items():
            offer.add(place, next(frames) if row.frame else {trait: next(singles) for trait in row.images})
        yield offer


def _from_frame(engine: Engine, row: Row) -> Captured:
    try:
        images: Mapping[Trait, Readable] = engine.split(row.images[Trait.FACE])
    except (CaptureError, InputError) as error:
        return dict.fromkeys(row.images, error)
    return dict(zip(images, engine.capture_many(images.items()), strict=True))
