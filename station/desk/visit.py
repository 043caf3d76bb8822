"""One visitor's attempt, from the claim to the record, however many frames it takes."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from station.desk.index import Index
from station.desk.search import Search
from station.domain.liveness import Liveness
from station.domain.people import Person
from station.domain.reasons import Reason
from station.domain.sources import Source
from station.domain.traits import Trait, key, subset_of
from station.domain.verdict import Decision, Verdict
from station.errors import (
    CaptureError,
    ConsentError,
    InputError,
    ModelError,
    StationError,
    UnusableRecordError,
    WaitError,
)
from station.gallery.gallery import Gallery
from station.gallery.lockouts import STATION
from station.mdhnd.search import Candidate
from station.pipeline.encoder import Readable, Sample
from station.support.cores import parallel_map
from station.support.language import tr
from station.support.progress import Progress

# How many times a visit with a camera is compared. The threshold allows for them all, used or not.
LIVE_TRIES = 3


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
        self._gallery = gallery
        self.claimed = None if claimed_id is None else self._look_up(claimed_id, given)
        if not given and not live:
            raise InputError(
                tr("There is nothing to compare. Give an image of the face, the left eye or the right eye.")
            )
        self._subject = self.claimed.key if self.claimed else STATION
        self.samples: dict[Trait, list[Sample]] = {}
        self._sources: set[Source] = set()
        self._findings: list[Candidate] = []
        self._scores_shown = self.ended = False
        self.to_capture = subset_of(set(live).intersection(self.claimed.traits if self.claimed else Trait) - set(given))
        self.wanted = subset_of({*given, *self.to_capture})
        self.tries = LIVE_TRIES if self.to_capture else 1
        with self.refusals_logged():
            self._check_standing(self.claimed)
            if self.claimed:
                gallery.settings.policy.require([self.claimed.traits], self.wanted)
            self._search = Search(gallery, index(), progress, self.claimed)
            self._engine = self._search.engine
            if self.claimed:
                self._search.claimed_templates(self.wanted)

    def _look_up(self, claimed_id: str, given: Collection[Trait]) -> Person:
        if not self._gallery.find(claimed_id):
            # The id is not kept: it may be that of somebody who was erased.
            details = {"traits": key(subset_of(given)), "reason_codes": [Reason.UNKNOWN_ID]}
            self._gallery.log_attempt("verify", None, Decision.REFUSED, details)
        return self._gallery.person(claimed_id)

    def held(self, trait: Trait) -> int:
        return len(self.samples.get(trait, ()))

    @property
    def settled(self) -> bool:
        return len(self._findings) >= self.tries or any(finding.verdict.matched for finding in self._findings)

    @property
    def tries_spent(self) -> int:
        return len(self._findings)

    @property
    def threshold(self) -> float:
        """That of an identification is known only from its first try on."""
        return self._findings[-1].verdict.threshold if self._findings else self._search.rule(self.tries).threshold

    def add_images(self, given: Mapping[Trait, Readable]) -> None:
        """An image of each trait, read side by side. A sample that was taken earlier counts as a file."""
        self._check_open()
        self._sources.update(Source.FILES for _ in given)
        with self.refusals_logged():
            samples = list(parallel_map(lambda item: self._engine.capture(*item), given.items()))
        for trait, sample in zip(given, samples, strict=True):
            self.add(trait, replace(sample, source=Source.FILES, liveness=Liveness.NOT_CHECKED))

    def add(self, trait: Trait, sample: Sample) -> None:
        self._check_open()
        with self.refusals_logged():
            sample = self._engine.capture(trait, sample, self.samples)
        self._sources.add(sample.source)
        if self.held(trait) < self.tries:
            self.samples.setdefault(trait, []).append(sample)

    def latest_distance(self, trait: Trait) -> float | None:
        """Of the last sample alone, from the claimed person. A visit that has shown one counts as a failure if left."""
        self._check_open()
        distance = self._search.distance_alone(trait, self.samples[trait][-1])
        self._scores_shown |= distance is not None
        return distance

    def compare(self) -> float | None:
        """Spend a try on the next sample of each trait, and return its distance."""
        self._check_open()
        if not self.settled:
            samples = {trait: each[min(self.tries_spent, len(each) - 1)] for trait, each in self.samples.items()}
            with self.refusals_logged():
                self._findings.append(self._search.either_way_round(samples, self.tries))
            self._scores_shown = True
        return self._findings[-1].verdict.distance

    def finish(self) -> Verdict:
        if not self._findings:
            self.compare()
        self._check_open()
        best = min(self._findings, key=lambda finding: finding.rank)
        with self.refusals_logged(), self._gallery.transaction():
            return self._record(best)

    def refuse(self, error: StationError) -> None:
        self._end_undecided(Decision.REFUSED, [error.code])

    def abandon(self) -> None:
        if self.samples:
            self._end_undecided(Decision.ABANDONED, [])
        self.ended = True

    @contextmanager
    def refusals_logged(self) -> Iterator[None]:
        try:
            yield
        except (CaptureError, ConsentError, ModelError, UnusableRecordError, WaitError) as error:
            self.refuse(error)
            raise

    def _check_standing(self, person: Person | None) -> None:
        self._gallery.lockouts.check(person.key if person else STATION)
        if person and person.consent.expired:
            raise ConsentError(
                tr("This person's consent ended on {day}. Renew it, or have them erased.", day=person.consent.until)
            )

    def _check_open(self) -> None:
        if self.ended:
            raise InputError(tr("This visit has ended. Begin a new one."))

    def _record(self, best: Candidate) -> Verdict:
        """Under the write lock: a lockout or an erasure during the visit holds, so parallel tries gain nothing."""
        verdict, lockouts = replace(best.verdict, source=self._source), self._gallery.lockouts
        person = self._search.claimed_now() if self.claimed else None
        self._check_standing(person)
        if verdict.person and not person:
            if person := self._gallery.people.find(verdict.person):
                self._check_standing(person)
            else:
                verdict = replace(verdict, decision=Decision.NO_MATCH, person=None, reason_codes=(Reason.JUST_ERASED,))
        if person and verdict.matched:
            verdict = replace(verdict, name=person.name)
            lockouts.clear(person.key)
            lockouts.clear(self._subject)
        else:
            lockouts.count_failure(self._subject)
        entry = verdict.as_attempt() | {"needed_fmr": best.needed_fmr, "model": self._engine.matcher.digest}
        self._log(person, verdict.decision, entry)
        return verdict

    def _end_undecided(self, decision: Decision, reason_codes: Sequence[str]) -> None:
        if self.ended:
            return
        with self._gallery.transaction():
            person = self.claimed and self._gallery.people.by_key(self.claimed.key)
            # Otherwise a visit could be tried for its scores, and dropped before it fails.
            if self._scores_shown and (person or not self.claimed):
                self._gallery.lockouts.count_failure(self._subject)
            self._log(person, decision, {"traits": key(self.wanted), "reason_codes": reason_codes})

    @property
    def _source(self) -> str:
        return "+".join(sorted(self._sources))

    def _log(self, person: Person | None, decision: Decision, entry: dict[str, object]) -> None:
        own = {"source": self._source, "tries": len(self._findings)}
        self._gallery.log_attempt("verify" if self.claimed else "identify", person, decision, own | entry)
        self.ended = True
