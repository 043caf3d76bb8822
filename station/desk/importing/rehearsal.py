"""Enrolment for a dry run: the very checks of a real one, with the outcome kept in memory."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from station.desk.enrolment import Enrolment
from station.desk.enrolment_request import EnrolmentRequest
from station.desk.index import SHORTLIST, Index
from station.desk.records import with_profile
from station.domain.people import SKETCH, Consent, Person, counted
from station.domain.policy import Policy
from station.domain.traits import Subset, Trait, subset_of
from station.domain.verdict import Verdict
from station.gallery.gallery import Gallery
from station.mdhnd.decision import AcceptRule
from station.mdhnd.scoring import Probe
from station.mdhnd.search import Templates
from station.mdhnd.sketches import Sketches
from station.pipeline.encoder import Sample
from station.support.progress import silent


class Rehearsal(Index):
    """It also searches whoever would have been enrolled so far, so that one face under two new ids is found."""

    def __init__(self, gallery: Gallery, stored: Index) -> None:
        super().__init__(gallery, stored.engine)
        self._stored = stored
        self._rehearsed: list[tuple[str, Templates]] = []
        self._sketches: dict[Subset, Sketches] = {}

    def enroll(
        self,
        person_id: str,
        *,
        profile: Mapping[str, Any],
        consent: Consent,
        exceptions: Mapping[Trait, str],
        allow_duplicate: str | None,
        **samples: Sequence[Sample],
    ) -> Person:
        """The person as `Desk.enroll` would leave them."""
        request = EnrolmentRequest.checked(self._gallery, person_id, exceptions, allow_duplicate)
        held = {Trait(trait): each for trait, each in samples.items()}
        person, templates = _UnsavedEnrolment(self._gallery, self, silent, request, held).outcome(profile, consent)
        if templates:
            group = self._sketches.setdefault(person.usable, Sketches(person.usable, 0))
            group.add(np.array([len(self._rehearsed)]), templates[SKETCH])
            self._rehearsed.append((person.id, templates))
        return person

    def searchable(self, presented: Subset, policy: Policy) -> dict[Subset, int]:
        own = {traits: group.count for traits, group in self._sketches.items() if not policy.lacking(traits, presented)}
        return dict(Counter(self._stored.searchable(presented, policy)) + Counter(own))

    def shortlist(
        self,
        probe: Probe,
        policy: Policy,
        expired_too: bool = False,
        but: Collection[int] = (),
        rule: AcceptRule | None = None,
    ) -> dict[str, Templates]:
        found = self._stored.shortlist(probe, policy, expired_too, but, rule)
        for traits, group in self._sketches.items():
            if not policy.lacking(traits, subset_of(probe)):
                places, _ = group.nearest(probe, self.engine.matcher.scorer.shares(subset_of(probe.keys() & traits)))
                found |= dict(self._rehearsed[place] for place in places[:SHORTLIST])
        return found


class _UnsavedEnrolment(Enrolment):
    def _record(self, person: Person, verdict: Verdict, clears_lockout: bool) -> None:
        if lockout := self._gallery.lockouts.lockout(person.key):
            raise lockout

    def outcome(self, profile: Mapping[str, Any], consent: Consent) -> tuple[Person, Templates]:
        person = with_profile(self.person or Person(self._request.person_id, pack=self._index.engine.pack), profile)
        if renewed := self._renewed_consent(person, consent):
            person = replace(person, consent=renewed)
        if self._new:
            person = replace(person, samples=counted(self._samples_afterwards()), unusable=self._unusable)
        return person, self._templates
