"""Finding the nearest candidate for a visitor's samples: the claimed person, or anybody."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from station.desk.index import Index
from station.domain.listings import PeopleFilter
from station.domain.people import Person
from station.domain.reasons import Reason
from station.domain.traits import Subset, Trait, eyes_of, subset_of, swapped
from station.errors import CaptureError, InputError, UnusableRecordError
from station.gallery.gallery import Gallery
from station.mdhnd.decision import AcceptRule
from station.mdhnd.scoring import Probe
from station.mdhnd.search import Candidate, Templates, distance_alone, nearest
from station.pipeline.encoder import Sample
from station.support.arrays import Array
from station.support.progress import Progress

# Eyes that do not match are tried the other way round, at so many times a stricter rate that it adds next to nothing.
_SWAPPED_STRICTER = 10


class Search:
    """It keeps to the settings that held when the visit began, and records nothing."""

    def __init__(self, gallery: Gallery, index: Index, progress: Progress, claimed: Person | None) -> None:
        self._people, self._settings = gallery.people, gallery.settings
        self._index, self._progress, self._claimed = index, progress, claimed
        self.engine, self._matcher = index.engine, index.engine.matcher

    def rule(self, tries: int, people: int = 1) -> AcceptRule:
        return self._matcher.rule(self._settings.fmr, tries, people)

    def hindrance(self, person: Person) -> Reason | None:
        """Why somebody who is recognised may not come in."""
        return person.access.hindrance

    def check_enough(self, presented: Subset) -> None:
        """Raises what a try with these traits would, before anybody is photographed."""
        if self._claimed:
            self.claimed_templates(presented)

    def enrolments(self) -> list[Subset]:
        """The subsets of traits that people have enrolled."""
        return list(self._index.enrolments())

    def either_way_round(self, samples: Mapping[Trait, Sample], tries: int) -> Candidate:
        """Raises CaptureError if only the mirror image of an eye matches."""
        probe = {trait: self._matcher.scorer.hash(trait, sample.embedding) for trait, sample in samples.items()}
        found = self._nearest(probe, tries)
        if found.verdict.matched or not eyes_of(samples):
            return found
        face: Probe = {trait: hashed for trait, hashed in probe.items() if trait is Trait.FACE}
        eyes = {eye: samples[eye].embedding for eye in eyes_of(samples)}
        if other := self._match(face, swapped(eyes), _SWAPPED_STRICTER * tries):
            return replace(other, verdict=replace(other.verdict, eyes_swapped=True))
        self._refuse_mirrored(face, samples, tries)
        return found

    def _refuse_mirrored(self, face: Probe, samples: Mapping[Trait, Sample], tries: int) -> None:
        flipped = self.engine.encoder.flipped(samples)
        for embeddings in zip(*flipped.values(), strict=True):
            view = dict(zip(flipped, embeddings, strict=True))
            if self._match(face, view, tries) or self._match(face, swapped(view), tries):
                raise Reason.EYE_MIRRORED.refusal()

    def _match(self, face: Probe, eyes: Mapping[Trait, Array], tries: int) -> Candidate | None:
        """With the face as it was hashed, and other embeddings of the eyes."""
        probe = {**face, **{eye: self._matcher.scorer.hash(eye, embedding) for eye, embedding in eyes.items()}}
        with suppress(CaptureError, UnusableRecordError):
            if (found := self._nearest(probe, tries)).verdict.matched:
                return found
        return None

    def _nearest(self, probe: Probe, tries: int) -> Candidate:
        presented, policy = subset_of(probe), self._settings.policy
        if self._claimed:
            return nearest(
                self._matcher, {self._claimed.id: self.claimed_templates(presented)}, probe, self.rule(tries)
            )
        self._index.refresh(self._progress)
        everybody = self._index.enrolments()
        policy.require(everybody, presented)
        searched = sum(self._index.searchable(presented, policy).values())
        rule = self.rule(tries, searched)
        found = nearest(self._matcher, self._index.shortlist(probe, policy, rule=rule), probe, rule)
        if found.verdict.matched:
            return found
        reasons = list(found.verdict.reason_codes)
        if searched < sum(everybody.values()):
            reasons.append(Reason.OTHERS_NOT_SEARCHED)
        if self._people.count(PeopleFilter(needing_samples=True)):
            reasons.append(Reason.OTHERS_NEED_SAMPLES)
        return replace(found, verdict=replace(found.verdict, reason_codes=tuple(reasons)))

    def distance_alone(self, trait: Trait, sample: Sample) -> float | None:
        """From the claimed person, if there is one and they have the trait."""
        if not (self._claimed and self._claimed.samples):
            return None
        if (trait,) not in (templates := self._index.templates(self._claimed.key)):
            return None
        return distance_alone(self._matcher, templates, trait, self._matcher.scorer.hash(trait, sample.embedding))

    def claimed_templates(self, presented: Subset) -> Templates:
        """A trait whose samples cannot be used still counts as enrolled, or losing it would make the way in easier."""
        assert self._claimed
        templates, person = self._index.templates(self._claimed.key), self.claimed_now()
        self._settings.policy.require([person.traits], presented)
        if self._settings.policy.lacking(person.traits, subset_of(one for one in presented if (one,) in templates)):
            raise UnusableRecordError(Reason.UNUSABLE_RECORD.words)
        return templates

    def claimed_now(self) -> Person:
        assert self._claimed
        if person := self._people.by_key(self._claimed.key):
            return person
        raise InputError(Reason.JUST_ERASED.words, Reason.JUST_ERASED)
