"""Hands-free visits: noticing who steps up to the face camera, once for each approach."""

import math
import time
from dataclasses import dataclass

import cv2
import numpy as np

from station.capture.cameras import STILL_KINDS
from station.capture.feed import Frame
from station.capture.rig import Cameras
from station.desk import sameness
from station.desk.api import Desk
from station.domain.accounts import Permission
from station.domain.reasons import Reason
from station.domain.traits import Trait
from station.errors import CaptureError, InputError
from station.pipeline.encoder import Sample
from station.pipeline.face.align import face_size
from station.pipeline.face.reader import FaceSample
from station.pipeline.geometry import colour, fitted, grey
from station.pipeline.liveness.track import Track
from station.support.arrays import Array, Image
from station.support.language import tr

LOOK_SECONDS = 0.25
# For so long somebody must face the camera, and stay within so many distances between the eyes of one place.
DWELL_SECONDS, _MOST_DRIFT = 0.7, 1.0
# Somebody who is out of sight for so long is no longer told their result.
_GONE_SECONDS = 0.5
# Whoever was served is known until they have been out of sight for so long.
FORGET_SECONDS = 20.0
# Whoever was not let through may step away for so long and try again, up to so many approaches in all.
STEP_AWAY_SECONDS, MOST_APPROACHES = 2.0, 3
# The least distance between the eyes, as a share of the frame's long side: about a metre from a usual webcam.
_NEAR = 0.035
# How rarely the next person in a queue may be taken for one who was served.
_MISTAKEN = 1e-3
# An empty scene is searched only when so many grey levels of a thumbnail's pixel have changed, or after so long.
_THUMBNAIL, _CHANGE, _STILL_SECONDS = (32, 24), 12, 5.0
# The long side of the picture in which a near face is looked for, and the most for reading it.
_SEARCH_SIDE, _READ_SIDE = 480, 1280


@dataclass(frozen=True)
class Glance:
    """`approached` holds for as long as somebody waits to be served, and `left` once the last one has gone."""

    approached: bool = False
    left: bool = False
    instruction: str = ""


@dataclass(eq=False)
class _Served:
    """With the embedding of the face as it was served, and as it was last seen, since poses and light drift."""

    embeddings: list[Array]
    let_through: bool = False
    approaches: int = 0
    unseen_seconds: float = 0
    stepped_away: bool = False

    @property
    def may_try_again(self) -> bool:
        return self.stepped_away and not self.let_through and self.approaches < MOST_APPROACHES


class Lookout:
    """Call `resume`, and `step` whenever it is `due`. At an approach make a visit, say it was `served`, and `resume`.

    It compares a face only with those that it served in the last moments, and stores and logs nothing.
    """

    def __init__(self, desk: Desk, cameras: Cameras) -> None:
        desk.gallery.require(Permission.VISIT)
        self._desk, self._cameras, self._frames = desk, cameras, cameras.frames(Trait.FACE)
        self._served: list[_Served] = []
        self._last: _Served | None = None
        self._next_look = 0.0
        self._looked_at: float | None = None
        self._waiting: tuple[FaceSample, float] | None = None
        self._approaching: FaceSample | None = None
        self._empty_scene: tuple[Image, float] | None = None

    def resume(self) -> None:
        """The time since the last look does not count as anybody's absence."""
        camera = self._cameras.choice(Trait.FACE)
        if not camera or camera.kind in STILL_KINDS:
            raise InputError(tr("Hands-free needs a video camera for the face. Choose one under Cameras."))
        self._frames = self._cameras.frames(Trait.FACE)
        self._looked_at = self._waiting = self._approaching = None

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next_look and self._frames.peek() is not None

    def step(self) -> Glance | None:
        frame = self._frames.take()
        glance = self.look(frame) if frame else None
        self._next_look = time.monotonic() + LOOK_SECONDS
        return glance

    def served(self, face: Sample | None, let_through: bool) -> None:
        """A visit has ended, whoever began it. Without the `face` that it took, it was that of the last approach."""
        if not (face := face or self._approaching):
            self._last = None
            return
        known = self._recognised(face)
        self._served = [one for one in self._served if one is not known]
        self._last = _Served([face.embedding], let_through, known.approaches + 1 if known else 1)
        self._served.append(self._last)

    def look(self, frame: Frame) -> Glance:
        face = self._face_in(frame)
        known = self._recognised(face) if face else None
        if face and known and not face.quality.broken:
            known.embeddings[1:] = [face.embedding]
        self._count_absences(frame.at, known)
        left = bool(self._last and self._last.unseen_seconds >= _GONE_SECONDS)
        waiting, self._waiting, self._approaching = self._waiting, None, None
        if not face or (known and not known.may_try_again):
            return Glance(left=left)
        if face.quality.broken or not Track.can_start_with(face):
            reason = face.quality.broken.reason if face.quality.broken else Reason.HEAD_TURNED
            return Glance(left=left, instruction=reason.instruction)
        self._waiting = waiting if waiting and _drift(waiting[0], face) < _MOST_DRIFT else (face, frame.at)
        if frame.at - self._waiting[1] >= DWELL_SECONDS:
            self._approaching = face
        return Glance(self._approaching is not None, left, tr("Hold still"))

    def _face_in(self, frame: Frame) -> FaceSample | None:
        """That of whoever is near, of any quality."""
        pixels = frame.pixels
        thumbnail = grey(cv2.resize(pixels[::4, ::4], _THUMBNAIL, interpolation=cv2.INTER_AREA))
        if self._empty_scene:
            before, searched_at = self._empty_scene
            if frame.at - searched_at < _STILL_SECONDS and cv2.absdiff(thumbnail, before).max() < _CHANGE:
                return None
        encoder = self._desk.engine.encoder
        faces = encoder.faces.detect(colour(fitted(pixels, _SEARCH_SIDE, 1)[0]))
        if not (len(faces) and face_size(faces[0]) >= _NEAR * _SEARCH_SIDE):
            self._empty_scene = thumbnail, frame.at
            return None
        self._empty_scene = None
        try:
            face = encoder.read(Trait.FACE, fitted(pixels, min(_READ_SIDE, max(pixels.shape[:2])), 1)[0])
        except CaptureError:
            return None
        assert isinstance(face, FaceSample)
        return face

    def _recognised(self, face: Sample) -> _Served | None:
        matcher, offered = self._desk.engine.matcher, {Trait.FACE: [face.embedding]}
        for one in reversed(self._served):
            records = ({Trait.FACE: [embedding]} for embedding in reversed(one.embeddings))
            if any(sameness.against_record(matcher, record, offered, _MISTAKEN, False).matched for record in records):
                return one
        return None

    def _count_absences(self, at: float, seen: _Served | None) -> None:
        passed = 0 if self._looked_at is None else at - self._looked_at
        self._looked_at = at
        for one in self._served:
            one.unseen_seconds = 0 if one is seen else one.unseen_seconds + passed
            one.stepped_away |= one.unseen_seconds >= STEP_AWAY_SECONDS
        self._served = [one for one in self._served if one.unseen_seconds < FORGET_SECONDS]
        if self._last not in self._served:
            self._last = None


def _landmarks(face: FaceSample) -> Array:
    assert face.landmarks is not None
    return np.asarray(face.landmarks[0])


def _drift(earlier: FaceSample, later: FaceSample) -> float:
    before, now = _landmarks(earlier), _landmarks(later)
    return math.dist(before.mean(axis=0), now.mean(axis=0)) / face_size(now)
