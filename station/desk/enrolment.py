"""One enrolment: the checks that keep one record to one person and one person to one record, and then the writing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from station.desk import pinning, sameness
from station.desk.enrolment_request import EnrolmentRequest
from station.desk.index import Index, left_out
from station.desk.records import amend, with_profile
from station.desk.stored import Embeddings, by_trait, embed_stored, to_stored
from station.domain.liveness import Liveness
from station.domain.names import check_visible
from station.domain.people import NOT_OFFERED, Consent, Person, StoredSample, cautions, check_room, counted
from station.domain.policy import Policy
from station.domain.reasons import Reason
from station.domain.settings import ChallengeRule
from station.domain.traits import Subset, Trait, in_words, key, subset_of, swapped
from station.domain.verdict import Decision, Verdict
from station.errors import ConsentError, DuplicateError, EnrolmentError, MismatchError, UnusableRecordError
from station.gallery.gallery import Gallery
from station.mdhnd.search import Templates
from station.pipeline.checks import Held
from station.pipeline.encoder import Sample
from station.support.arrays import Array
from station.support.language import tr
from station.support.progress import Progress

Embedded = dict[StoredSample, Array]


class Enrolment:
    """Making one runs the checks, without the lock. Samples for an existing record are an attempt, and are logged.

    `person` is the record as it was then, if there was one.
    """

    def __init__(
        self, gallery: Gallery, index: Index, progress: Progress, request: EnrolmentRequest, samples: Held
    ) -> None:
        self._gallery, self._people, self._index, self._request = gallery, gallery.people, index, request
        self._matcher = index.engine.matcher
        self._new: Embedded = {}
        self._flipped: Embeddings = {}
        self._stored: list[StoredSample] = []
        self._superseded: list[StoredSample] = []
        self._templates: Templates = {}
        self._unusable: dict[Trait, int] = {}
        self._look_alikes: list[str] = []
        self._searched_at: int | None = None
        if not (known := self._people.find(request.person_id)):
            check_visible(request.person_id)
        elif known.samples:
            index.templates(known.key)
        self._check_liveness(samples)
        with gallery.transaction(write=False):
            self.person = self._people.find(request.person_id)
            self._stored = self._people.samples(self.person.key) if self.person else []
        self._check(
            {trait: [index.engine.capture(trait, one) for one in each] for trait, each in samples.items() if each}
        )
        if self._new:
            index.refresh(progress)
            self._search_for_duplicates()

    @property
    def unoffered(self) -> Subset:
        """The traits that have neither a sample nor an exception, and will be recorded as not offered."""
        held = {*self.person.traits, *self.person.exceptions} if self.person else set()
        return subset_of(set(Trait) - held - {sample.trait for sample in self._new} - self._request.exceptions.keys())

    @property
    def cautions(self) -> list[str]:
        """Those that the record will have."""
        if self.person and not self._new:
            return self.person.cautions
        traits = {*(self.person.traits if self.person else ()), *(sample.trait for sample in self._new)}
        return cautions(subset_of(traits), self._unusable, self._index.engine.pack)

    def _check_liveness(self, samples: Held) -> None:
        faces = [self._index.engine.capture(Trait.FACE, one) for one in samples.get(Trait.FACE, ())]
        unproven = any(face.source.can_be_live and face.liveness is not Liveness.PASSED for face in faces)
        if unproven and challenges_enrolments(self._gallery, self._request.without_challenge):
            raise EnrolmentError(Reason.UNPROVEN.words, Reason.UNPROVEN)

    def _check(self, samples: Held) -> None:
        stored = self._stored
        origins = {(sample.trait, sample.origin) for sample in stored}
        nothing_new = all((trait, one.origin) in origins for trait, each in samples.items() for one in each)
        if nothing_new and not (self.person and self.person.unusable):
            return
        sameness.check_consistent(self._matcher, _embeddings(samples))
        held = embed_stored(self._index.engine.encoder, stored)
        origins, record = {(sample.trait, sample.origin) for sample in held}, _first_enrolled(held)
        if self.person and self.person.samples:
            # Before anything is compared with the record, so that every comparison ends as a logged attempt.
            self._check_enough(self.person, subset_of(record), subset_of(samples))
            if sameness.wrong_way_round(self._matcher, record, _embeddings(samples)):
                samples = swapped(samples)
                self._check_enough(self.person, subset_of(record), subset_of(samples))
        unique = {(trait, sample.origin): sample for trait, each in samples.items() for sample in each}
        self._new = {
            replace(to_stored(trait, sample), added=trait in record): sample.embedding
            for (trait, origin), sample in unique.items()
            if (trait, origin) not in origins
        }
        if not self._new:
            return
        union, new = by_trait(held | self._new), by_trait(self._new)
        if self.person and record:
            self._attempt(self.person, record, {**_embeddings(samples), **new})
        check_room(union)
        self._flipped = self._index.engine.encoder.flipped({trait: each[0] for trait, each in samples.items()})
        sameness.check_two_eyes(self._matcher, union, self._flipped)
        self._superseded = [one for one in stored if one.trait in new and (one.trait, one.origin) not in origins]
        self._unusable = {trait: count for trait, count in left_out(stored, held).items() if trait not in new}
        self._templates = self._index.templates_from(union)

    def _check_enough(self, person: Person, usable: Subset, offered: Subset) -> None:
        vouched, lost = self._request.vouch, set(person.traits) - set(usable)
        if not vouched and (lost.intersection(offered) or not usable):
            raise UnusableRecordError(
                tr(
                    "The stored samples of the {traits} cannot be used, so nothing shows that these are the same "
                    "person's. A supervisor must vouch for that (--vouch).",
                    traits=in_words(lost),
                )
            )
        # A new trait is a new way in, so it takes all that a visit takes. More of a known trait takes only a match.
        rule = self._gallery.settings.policy if set(offered) - set(usable) else Policy.ANY
        if usable and (
            lacking := rule.lacking(usable if vouched else person.traits, subset_of({*offered} & {*usable}))
        ):
            raise EnrolmentError(
                tr("This id is enrolled already. To add samples to it, include the person's {traits}.", traits=lacking)
            )

    def _attempt(self, person: Person, record: Embeddings, offered: Embeddings) -> None:
        settings, shared = self._gallery.settings, subset_of(offered.keys() & record.keys())
        verdict = sameness.against_record(self._matcher, record, offered, settings.fmr, bool(self._request.vouch))
        # Only what would pass a visit ends a run of failures, or a photograph would.
        self._record(person, verdict, clears_lockout=not settings.policy.lacking(person.traits, shared))
        if not verdict.matched:
            raise MismatchError(
                tr("The samples do not match the person enrolled under this id. Check the id, or use a new one.")
            )

    def _record(self, person: Person, verdict: Verdict, clears_lockout: bool) -> None:
        """Under the write lock, so that parallel tries gain nothing."""
        gallery, lockouts = self._gallery, self._gallery.lockouts
        with gallery.transaction():
            if not self._people.by_key(person.key):
                raise EnrolmentError(Reason.JUST_ERASED.words, Reason.JUST_ERASED)
            if lockout := lockouts.lockout(person.key):
                details = {"traits": key(verdict.traits), "reason_codes": [lockout.code]}
                gallery.log_attempt("enroll", person, Decision.REFUSED, details)
            else:
                gallery.log_attempt("enroll", person, verdict.decision, verdict.as_attempt() | {"tries": 1})
                if not verdict.matched:
                    lockouts.count_failure(person.key)
                elif clears_lockout:
                    lockouts.clear(person.key)
        if lockout:
            raise lockout

    def _search_for_duplicates(self) -> None:
        """Only if the gallery has changed since the last search."""
        if (revision := self._people.revision) == self._searched_at:
            return
        own = [self.person.key] if self.person else []
        self._look_alikes = sameness.look_alikes(self._index, by_trait(self._new), self._flipped, own)
        self._searched_at = revision
        if self._look_alikes and not self._request.allow_duplicate:
            raise DuplicateError(
                tr(
                    "This person is enrolled already, as {id!r}. Add the samples to that id or, for a look-alike, "
                    "have a supervisor allow the duplicate (--allow-duplicate).",
                    id=self._look_alikes[0],
                ),
                self._look_alikes[0],
            )

    def still_holds(self) -> bool:
        """Under the write lock. False if the checks must be run again; a duplicate that came meanwhile is refused."""
        pinning.require(self._gallery, self._index.engine)
        if self._people.find(self._request.person_id) != self.person:
            return False
        if self._new:
            if self._people.outdated(self._matcher.digest):
                return False
            self._search_for_duplicates()
        return True

    def save(self, profile: Mapping[str, Any], consent: Consent) -> Person:
        """In the transaction of `still_holds`."""
        gallery, request = self._gallery, self._request
        if self.person:
            person = amend(gallery, self.person, profile)
        else:
            self._people.put(person := with_profile(Person(request.person_id, consent), profile))
        if renewed := self._renewed_consent(person, consent):
            person = gallery.set_consent(person, renewed)
        if self._new:
            self._save_samples(person)
        person = gallery.person(person.id)
        exceptions = dict.fromkeys(Trait, NOT_OFFERED) | person.exceptions | dict(request.exceptions)
        lacking = {trait: why for trait, why in exceptions.items() if trait not in person.traits}
        if lacking != person.exceptions:
            self._people.put(person := replace(person, exceptions=lacking))
            gallery.record("record exceptions", person.key, ", ".join(lacking) or "none")
        return person

    def _renewed_consent(self, person: Person, consent: Consent) -> Consent | None:
        """The consent that the record will have; None if it keeps its own."""
        if not (self._new or (consent.fixed and consent.until < person.consent.until)):
            return None
        if (renewed := consent.after(person.consent)).expired:
            raise ConsentError(tr("This person's consent was set to end on {day}. Renew it.", day=renewed.until))
        return renewed

    def _samples_afterwards(self) -> list[StoredSample]:
        return [sample for sample in self._stored if sample not in self._superseded] + list(self._new)

    def _save_samples(self, person: Person) -> None:
        gallery, request = self._gallery, self._request
        samples = self._samples_afterwards()
        self._people.set_samples(person.key, samples)
        replacing = f", in place of {len(self._superseded)} unusable" if self._superseded else ""
        gallery.record("enroll", person.key, f"{len(self._new)} samples{replacing}")
        self._index.store(replace(person, samples=counted(samples)), self._templates, self._unusable)
        if request.without_challenge:
            gallery.record("waive challenge", person.key, note=request.without_challenge)
        if request.vouch and self.person:
            gallery.record("vouch", person.key, note=request.vouch)
        if self._look_alikes:
            gallery.record("allow duplicate", person.key, note=request.allow_duplicate)
        for other in self._look_alikes:
            gallery.record("has a look-alike", gallery.person(other).key)


def challenges_enrolments(gallery: Gallery, waiver: str) -> bool:
    return gallery.settings.challenge is not ChallengeRule.OFF and not waiver


def _embeddings(samples: Mapping[Trait, Sequence[Sample]]) -> Embeddings:
    return {trait: [sample.embedding for sample in each] for trait, each in samples.items()}


def _first_enrolled(held: Embedded) -> Embeddings:
    """Later samples are never the measure of still later ones, or a record could be walked over to a stranger."""
    return {**by_trait(held), **by_trait({sample: one for sample, one in held.items() if not sample.added})}
