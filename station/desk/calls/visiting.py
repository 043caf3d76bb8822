"""Capturing samples, and deciding on a visitor."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

from station.capture.rig import Cameras
from station.desk.calls.base import DeskBase, in_view
from station.desk.live import Guide
from station.desk.live_visit import LiveVisit
from station.desk.stored import embed_stored, from_stored
from station.desk.visit import Visit
from station.domain.accounts import Permission
from station.domain.names import clean_id
from station.domain.traits import Trait, given_traits
from station.domain.verdict import Decision, Verdict
from station.pipeline.checks import Held
from station.pipeline.encoder import Readable, Sample
from station.runtime.model_files import ModelFiles
from station.support.arguments import one_of
from station.support.arrays import Image


class Advises(Protocol):
    @property
    def agrees_match(self) -> bool: ...


class VisitCalls(DeskBase):
    def capture(self, trait: Trait | str, source: Readable) -> Sample:
        """A sample that passes the quality gate. Raises CaptureError, with the remedy, for any other."""
        self.gallery.require(Permission.VISIT)
        return self.engine.capture(one_of(trait, Trait), source)

    def split(self, frame: Path | str | Image) -> dict[str, Image]:
        """The images that one high-resolution frame holds, as arguments for `verify` or `identify`."""
        self.gallery.require(Permission.VISIT)
        return {trait.value: image for trait, image in self.engine.split(frame).items()}

    def verify(
        self,
        person_id: str,
        *,
        face: Readable | None = None,
        left: Readable | None = None,
        right: Readable | None = None,
        cameras: Cameras | None = None,
        guide: Guide | None = None,
        without_challenge: str | None = None,
    ) -> Verdict:
        """Whether the visitor is this person. `cameras` capture the traits that have no image."""
        self.gallery.require(Permission.VISIT)
        return self._decide(clean_id(person_id), given_traits(face, left, right), cameras, guide, without_challenge)

    def identify(
        self,
        *,
        face: Readable | None = None,
        left: Readable | None = None,
        right: Readable | None = None,
        cameras: Cameras | None = None,
        guide: Guide | None = None,
        without_challenge: str | None = None,
    ) -> Verdict:
        """Who the visitor is, if anybody. The threshold tightens with the number of people searched."""
        self.gallery.require(Permission.VISIT)
        return self._decide(None, given_traits(face, left, right), cameras, guide, without_challenge)

    def _decide(
        self,
        claimed_id: str | None,
        given: Mapping[Trait, Readable],
        cameras: Cameras | None,
        guide: Guide | None,
        waiver: str | None,
    ) -> Verdict:
        self.engine.check_files(given.values())
        if cameras is not None:
            in_view(cameras)
            return self.begin_visit(claimed_id, given, cameras, waiver).run(guide)
        visit = Visit(self.gallery, self._models.index, self.progress, claimed_id, given)
        visit.add_images(given)
        return visit.finish()

    def begin_visit(
        self,
        claimed_id: str | None,
        given: Mapping[Trait, Readable],
        cameras: Cameras,
        without_challenge: str | None = None,
    ) -> LiveVisit:
        """For a shell that goes through a verification or, with no claim, an identification step by step.

        The claim may be the text of a pass.
        """
        self.gallery.require(Permission.VISIT)
        waiver = self.gallery.overriding(without_challenge)
        visit = Visit(self.gallery, self._models.index, self.progress, claimed_id, given, cameras.traits, waiver)
        return LiveVisit(visit, self._live_capture(cameras, visit.needs_challenge), given)

    def second_opinion[Advice: Advises](
        self,
        person_id: str,
        samples: Mapping[Trait, Sample],
        adviser: Callable[[ModelFiles, Held, Mapping[Trait, Sample]], Advice],
    ) -> Advice:
        """What another scheme makes of a visit's samples beside the stored ones. It is logged, and decides nothing."""
        self.gallery.require(Permission.VISIT)
        person = self.gallery.person(person_id)
        stored = self.gallery.people.samples(person.key)
        if person.unusable:
            stored = list(embed_stored(self.engine.encoder, stored))
        references = {trait: [from_stored(one) for one in stored if one.trait is trait] for trait in person.traits}
        advice = adviser(self.engines.files, references, samples)
        self.gallery.record("second opinion", person.key, Decision.MATCH if advice.agrees_match else Decision.NO_MATCH)
        return advice
