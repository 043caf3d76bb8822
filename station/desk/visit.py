"""One visitor's attempt, from the claim to the record, however many frames it takes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from station.domain.people import Person, clean_id
from station.domain.traits import Subset, Trait, eyes_of, key, other_eye, subset_of, swapped
from station.domain.verdict import ABANDONED, FILES, NO_MATCH, REFUSED, Verdict
from station.errors import (
    CaptureError,
    ConsentError,
    InputError,
    ModelError,
    StationError,
    UnusableRecordError,
    WaitError,
)
from station.gallery.attempts import STATION
from station.gallery.store import Gallery
from station.support.cores import parallel_map
from station.support.language import tr
from station.support.progress import Progress

if TYPE_CHECKING:
    from station.desk.engine import Source
    from station.desk.index import Index
    from station.mdhnd.search import Candidate, Templates
    from station.pipeline.encoder import Sample
    from station.support.arrays import Array

# How many times a visit with a camera is compared. The threshold allows for them all, used or not.
LIVE_TRIES = 3
# Eyes that do not match are tried the other way round, at so many times a stricter rate that it adds next to nothing.
_SWAPPED_STRICTER = 10


class Visit:
    """Add samples, `compare` as long as the visit is not `settled`, and end with `finish`, `refuse` or `abandon`."""

    def __init__(
        self,
        gallery: Gallery,
        index: Callable[[], Index],
        progress: Progress,
        claimed_id: str | None,
        given: Collection[Trait],
        live: Collection[Trait] = (),
    ) -> None:
        """`given` are the traits that are at hand, and `live` those that a camera could add."""
        self._gallery, self._progress, self._settings = gallery, progress, gallery.settings
        self.claimed = None if claimed_id is None else self._look_up(claimed_id, given)
        if not given and not live:
            raise InputError(
                tr("There is nothing to compare. Give an image of the face, the left eye or the right eye.")
            )
        self._subject = self.claimed.key if self.claimed else STATION
        self._samples: dict[Trait, list[Sample]] = defaultdict(list)
        self._sources: set[str] = set()
        self._findings: list[Candidate] = []
        self._scores_shown = self.ended = False
        self.to_capture = subset_of(set(live).intersection(self.claimed.traits if self.claimed else Trait) - set(given))
        self.wanted = subset_of({*given, *self.to_capture})
        self.tries = LIVE_TRIES if self.to_capture else 1
        with self._refusals_logged():
            self._check_standing(self.claimed)
            if self.claimed:
                self._check_enough([self.claimed.traits], self.wanted)
            self._index = index()
            self._matcher = self._index.engine.matcher
            if self.claimed:
                self._claimed_templates(self.wanted)

    def _look_up(self, claimed_id: str, given: Collection[Trait]) -> Person:
        claimed_id = clean_id(claimed_id)
        try:
            return self._gallery.people.get(claimed_id)
        except InputError:
            # The id is not kept: it may be that of somebody who was erased.
            details = {"traits": key(subset_of(given)), "reason": tr("Nobody is enrolled under the claimed id.")}
            self._gallery.log_attempt("verify", None, REFUSED, details)
            raise

    def held(self, trait: Trait) -> int:
        return len(self._samples.get(trait, ()))

    @property
    def settled(self) -> bool:
        return len(self._findings) >= self.tries or any(finding.verdict.matched for finding in self._findings)

    @property
    def tries_spent(self) -> int:
        return len(self._findings)

    @property
    def threshold(self) -> float:
        """That of an identification is known only from its first try on."""
        from station.mdhnd.search import Threshold

        return (
            self._findings[-1].verdict.threshold
            if self._findings
            else Threshold(self._settings.fmr, self.tries).threshold
        )

    def add_all(self, given: Mapping[Trait, Source], source: str = FILES) -> None:
        """An image of each trait, read side by side."""
        self._check_open()
        self._sources.add(source)
        with self._refusals_logged():
            samples = list(parallel_map(lambda item: self._index.engine.capture(*item), given.items()))
        for trait, sample in zip(given, samples, strict=True):
            self.add(trait, sample, source)

    def add(self, trait: Trait, image: Source, source: str = FILES) -> None:
        from station.mdhnd.search import same_eye

        self._check_open()
        self._sources.add(source)
        with self._refusals_logged():
            sample = self._index.engine.capture(trait, image)
            others = [other.embedding for other in self._samples.get(other_eye(trait), [])]
            if trait is not Trait.FACE and same_eye(self._matcher, others, [sample.embedding]):
                raise CaptureError(tr("The same eye is given as both left and right. Take each eye again."))
        if self.held(trait) < self.tries:
            self._samples[trait].append(sample)

    def latest_distance(self, trait: Trait) -> float | None:
        """Of the last sample alone, from the claimed person. A visit that has shown one counts as a failure if left."""
        from station.mdhnd.search import distance_alone

        self._check_open()
        if not self.claimed or (trait,) not in (templates := self._index.templates(self.claimed.key)):
            return None
        self._scores_shown = True
        return distance_alone(
            self._matcher, templates, trait, self._matcher.scorer.hash(trait, self._samples[trait][-1].embedding)
        )

    def compare(self) -> float | None:
        """Spend a try on the next sample of each trait, and return its distance."""
        self._check_open()
        if not self.settled:
            with self._refusals_logged():
                self._findings.append(self._either_way_round(self._try(len(self._findings))))
            self._scores_shown = True
        return self._findings[-1].verdict.distance

    def finish(self) -> Verdict:
        if not self._findings:
            self.compare()
        self._check_open()
        best = min(self._findings, key=lambda finding: finding.rank)
        with self._refusals_logged(), self._gallery.db.transaction():
            return self._record(best)

    def refuse(self, error: StationError) -> None:
        self._end_undecided(REFUSED, getattr(error, "instruction", str(error)))

    def abandon(self) -> None:
        if self._samples:
            self._end_undecided(ABANDONED, None)
        self.ended = True

    def _try(self, number: int) -> dict[Trait, Sample]:
        return {trait: each[min(number, len(each) - 1)] for trait, each in self._samples.items()}

    def _either_way_round(self, samples: dict[Trait, Sample]) -> Candidate:
        embeddings = {trait: sample.embedding for trait, sample in samples.items()}
        found = self._search(embeddings, self.tries)
        if found.verdict.matched or not eyes_of(samples):
            return found
        if other := self._match(swapped(embeddings), _SWAPPED_STRICTER * self.tries):
            return replace(other, verdict=replace(other.verdict, eyes_swapped=True))
        flipped = self._index.engine.encoder.flipped(samples)
        for eyes in zip(*flipped.values(), strict=True):
            view = embeddings | dict(zip(flipped, eyes, strict=True))
            if self._match(view, self.tries) or self._match(swapped(view), self.tries):
                raise CaptureError(
                    tr("The eye is mirrored or upside down, or the enrolled one was. Check how the camera is set up."),
                    tr("The picture is mirrored or upside down"),
                )
        return found

    def _match(self, embeddings: dict[Trait, Array], tries: int) -> Candidate | None:
        with suppress(CaptureError, UnusableRecordError):
            if (found := self._search(embeddings, tries)).verdict.matched:
                return found
        return None

    def _search(self, embeddings: dict[Trait, Array], tries: int) -> Candidate:
        from station.mdhnd.search import Threshold, nearest

        presented, policy = subset_of(embeddings), self._settings.policy
        probe = {trait: self._matcher.scorer.hash(trait, embedding) for trait, embedding in embeddings.items()}
        if self.claimed:
            templates = self._claimed_templates(presented)
            return nearest(self._matcher, {self.claimed.id: templates}, probe, Threshold(self._settings.fmr, tries))
        self._index.refresh(self._progress)
        everybody = self._index.enrolments()
        self._check_enough(everybody, presented)
        searched = sum(self._index.searchable(presented, policy).values())
        bar = Threshold(self._settings.fmr, tries, searched)
        found = nearest(self._matcher, self._index.shortlist(probe, policy), probe, bar)
        if found.verdict.matched:
            return found
        reasons = [found.verdict.reason]
        if searched < sum(everybody.values()):
            reasons.append(tr("People who must present other traits were not searched."))
        if self._gallery.people.count(needing_samples=True):
            reasons.append(tr("People who need new samples may not be found."))
        return replace(found, verdict=replace(found.verdict, reason=" ".join(filter(None, reasons))))

    def _claimed_templates(self, presented: Subset) -> Templates:
        """A trait whose samples cannot be used still counts as enrolled, or losing it would make the way in easier."""
        assert self.claimed
        templates, person = self._index.templates(self.claimed.key), self._current()
        self._check_enough([person.traits], presented)
        if self._settings.policy.lacking(person.traits, subset_of(one for one in presented if (one,) in templates)):
            raise UnusableRecordError(
                tr("This person's stored samples cannot be used any more. Have an administrator enroll new ones.")
            )
        return templates

    def _check_enough(self, enrolments: Collection[Subset], presented: Subset) -> None:
        policy = self._settings.policy
        lacking = [policy.lacking(traits, presented) for traits in sorted(enrolments, key=len)]
        if lacking and all(lacking):
            raise CaptureError(
                tr("Not enough was presented: {rule}. Add the {traits}.", rule=policy.meaning, traits=lacking[0])
            )

    def _check_standing(self, person: Person | None) -> None:
        self._gallery.attempts.check_wait(person.key if person else STATION)
        if person and person.consent.expired:
            raise ConsentError(
                tr("This person's consent ended on {day}. Renew it, or have them erased.", day=person.consent.until)
            )

    def _check_open(self) -> None:
        if self.ended:
            raise InputError(tr("This visit has ended. Begin a new one."))

    def _current(self) -> Person:
        assert self.claimed
        if person := self._gallery.people.by_key(self.claimed.key):
            return person
        raise InputError(tr("This person has just been erased."))

    def _record(self, best: Candidate) -> Verdict:
        """Under the write lock: a wait or an erasure during the visit holds, so parallel tries gain nothing."""
        verdict, attempts = replace(best.verdict, source=self._source), self._gallery.attempts
        person = self._current() if self.claimed else None
        self._check_standing(person)
        if verdict.person and not person:
            if person := self._gallery.people.find(verdict.person):
                self._check_standing(person)
            else:
                verdict = replace(
                    verdict, decision=NO_MATCH, person=None, reason=tr("This person has just been erased.")
                )
        if person and verdict.matched:
            verdict = replace(verdict, name=person.name)
            attempts.clear_lockout(person.key)
            attempts.clear_lockout(self._subject)
        else:
            attempts.count_failure(self._subject)
        entry = verdict.as_attempt() | {"needed_fmr": best.needed_fmr, "model": self._matcher.digest}
        self._log(person, verdict.decision, entry)
        return verdict

    @contextmanager
    def _refusals_logged(self) -> Iterator[None]:
        try:
            yield
        except (CaptureError, ConsentError, ModelError, UnusableRecordError, WaitError) as error:
            self.refuse(error)
            raise

    def _end_undecided(self, decision: str, reason: str | None) -> None:
        if self.ended:
            return
        with self._gallery.db.transaction():
            person = self.claimed and self._gallery.people.by_key(self.claimed.key)
            # Otherwise a visit could be tried for its scores, and dropped before it fails.
            if self._scores_shown and (person or not self.claimed):
                self._gallery.attempts.count_failure(self._subject)
            self._log(person, decision, {"traits": key(self.wanted), "reason": reason})

    @property
    def _source(self) -> str:
        return "+".join(sorted(self._sources))

    def _log(self, person: Person | None, decision: str, entry: dict[str, object]) -> None:
        own = {"source": self._source, "tries": len(self._findings)}
        self._gallery.log_attempt("verify" if self.claimed else "identify", person, decision, own | entry)
        self.ended = True
