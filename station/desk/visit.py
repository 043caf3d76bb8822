"""One visitor's attempt, from the claim to the record, however many frames it takes."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from station.desk.index import Index
from station.desk.pass_search import PassSearch
from station.desk.search import Search
from station.domain.liveness import Liveness
from station.domain.passes import PassError, is_typed_pass
from station.domain.people import Person
from station.domain.reasons import Reason
from station.domain.settings import ChallengeRule
from station.domain.site import Direction
from station.domain.sources import Source
from station.domain.traits import Trait, eyes_of, key, subset_of, swapped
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
from station.gallery.lockouts import desk_subject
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
        waiver: str = "",
    ) -> None:
        """`given` are the traits that are at hand, and `live` those that a camera could add.

        `claimed_id` may be the text of a pass. `waiver` is a supervisor's reason for sparing the challenge.
        """
        self._gallery, self._waiver, self._challenge_rule = gallery, waiver, gallery.settings.challenge
        self._approved_by = f"approved by {gallery.approval.account.name}" if gallery.approval else ""
        self._pass, self.claimed = None, None
        if claimed_id and is_typed_pass(claimed_id):
            self._pass = PassSearch(gallery, index(), progress, claimed_id, given)
            self.claimed, self._enrolled = self._pass.holder, self._pass.traits
        else:
            self.claimed = None if claimed_id is None else self._look_up(claimed_id, given)
            self._enrolled = self.claimed.traits if self.claimed else subset_of(Trait)
        if not given and not live:
            raise InputError(
                tr("There is nothing to compare. Give an image of the face, the left eye or the right eye.")
            )
        self._subject = self.claimed.key if self.claimed else desk_subject(gallery.desk)
        self.samples: dict[Trait, list[Sample]] = {}
        self._sources: set[Source] = set()
        self._findings: list[Candidate] = []
        self._scores_shown = self.ended = False
        self.to_capture = subset_of(set(live).intersection(self._enrolled) - set(given))
        self.wanted = subset_of({*given, *self.to_capture})
        self.tries = LIVE_TRIES if self.to_capture else 1
        with self.refusals_logged():
            self._check_standing(self.claimed)
            if self.claimed and not self._pass:
                if self.claimed.holds_pass:
                    raise PassError(Reason.PASS_NEEDED.words, Reason.PASS_NEEDED)
                if not self.claimed.samples:
                    raise Reason.NO_SAMPLES.refusal()
                gallery.settings.policy.require([self.claimed.traits], self.wanted)
            self._search = self._pass or Search(gallery, index(), progress, self.claimed)
            self._engine = self._search.engine
            self._search.check_enough(self.wanted)

    def _look_up(self, claimed_id: str, given: Collection[Trait]) -> Person:
        if not self._gallery.find(claimed_id):
            # The id is not kept: it may be that of somebody who was erased.
            details = {"traits": key(subset_of(given)), "reason_codes": [Reason.UNKNOWN_ID]}
            self._gallery.log_attempt("verify", None, Decision.REFUSED, details)
        return self._gallery.person(claimed_id)

    @property
    def needs_challenge(self) -> bool:
        """Whether a face from the camera could decide this visit without an iris that would spare it the challenge."""
        if Trait.FACE not in self.to_capture:
            return False
        enrolled = [self._enrolled] if self.claimed else self._search.enrolments()
        return any(self._demands_challenge(set(self.to_capture).intersection(traits)) for traits in enrolled or [()])

    def _demands_challenge(self, live_traits: Iterable[Trait]) -> bool:
        if self._waiver or self._challenge_rule is ChallengeRule.OFF:
            return False
        return self._challenge_rule is ChallengeRule.ALWAYS or not eyes_of(live_traits)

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
        """That of an identification is known only from its first try on. A pass gives no distance to hold to it."""
        known = self._findings[-1].verdict.threshold if self._findings else None
        return self._search.rule(self.tries).threshold if known is None else known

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
            return self._record(replace(best, verdict=replace(best.verdict, liveness=self._liveness(best.verdict))))

    def _liveness(self, verdict: Verdict) -> Liveness:
        """Raises CaptureError for a face that escaped a challenge which it owes, as when the eyes were skipped."""
        faces = self.samples[Trait.FACE] if Trait.FACE in verdict.traits else []
        if faces and all(face.liveness is Liveness.PASSED for face in faces):
            return Liveness.PASSED
        compared = swapped(self.samples) if verdict.eyes_swapped else self.samples
        live_traits = [trait for trait in verdict.traits if compared[trait][0].source.can_be_live]
        if verdict.matched and Trait.FACE in live_traits and self._demands_challenge(live_traits):
            raise Reason.UNPROVEN.refusal()
        return Liveness.NOT_CHECKED

    def fail_challenge(self, reason: str | None, source: Source) -> Verdict:
        """It counts as a failure, like a visit that does not match."""
        self._check_open()
        self._sources.add(source)
        reasons = (Reason(reason),) if reason else ()
        threshold = None if self._pass else self.threshold
        verdict = Verdict(Decision.NOT_LIVE, threshold, self.wanted, reason_codes=reasons, liveness=Liveness.FAILED)
        with self.refusals_logged(), self._gallery.transaction():
            return self._record(Candidate(verdict))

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
        except (CaptureError, ConsentError, ModelError, PassError, UnusableRecordError, WaitError) as error:
            self.refuse(error)
            raise

    def _check_standing(self, person: Person | None) -> None:
        if self._pass and person:
            self._pass.check_valid(person)
        self._gallery.lockouts.check(person.key if person else self._subject)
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
            verdict = self._let_through(person, replace(verdict, name=person.name))
            lockouts.clear(person.key)
            lockouts.clear(self._subject)
        else:
            lockouts.count_failure(self._subject)
        entry = verdict.as_attempt() | {"needed_fmr": best.needed_fmr, "model": self._engine.matcher.digest}
        self._log(person, verdict.decision, entry, admitted=verdict.admitted, direction=verdict.direction)
        return verdict

    def _let_through(self, person: Person, verdict: Verdict) -> Verdict:
        """Somebody without access is recognised all the same, and leaves the roll call at a desk for leaving."""
        if not (hindrance := self._search.hindrance(person)):
            live = all(source.can_be_live for source in self._sources)
            return replace(verdict, admitted=live, direction=self._gallery.note_passage(person))
        leaving = person.passage.next_at(self._gallery.direction) is Direction.OUT
        if self._pass:
            verdict = verdict.without_bits()
        return replace(
            verdict,
            decision=Decision.BARRED if hindrance is Reason.BARRED else Decision.LAPSED,
            reason_codes=(hindrance,),
            direction=self._gallery.note_passage(person, Direction.OUT) if leaving else None,
        )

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

    def _log(self, person: Person | None, decision: Decision, entry: dict[str, object], **outcome: Any) -> None:
        own = {"source": self._source, "tries": len(self._findings)}
        if self._waiver:
            self._gallery.record("waive challenge", person.key if person else None, self._approved_by, self._waiver)
        self._gallery.log_attempt("verify" if self.claimed else "identify", person, decision, own | entry, **outcome)
        self.ended = True
