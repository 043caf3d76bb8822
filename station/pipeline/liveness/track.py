"""One face, followed from frame to frame at a small part of the cost of reading it."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from station.domain.liveness import Turn
from station.pipeline.face.align import aligned, face_size
from station.pipeline.face.detector import Detector
from station.pipeline.face.reader import FaceReader, FaceSample
from station.pipeline.geometry import colour, fitted
from station.pipeline.liveness.depth import FaceView, parallax, turn_between, yaw
from station.support import assets
from station.support.arrays import Array, Image

# In distances between the eyes: the most that a face moves between frames, and the least parallax of a turned head.
_MOST_STEP, LEAST_PARALLAX = 1.5, 0.023
# The parallax beyond that least which the frames of a turn must show between them.
_CONVINCING = 0.035
# The seconds between its measurements, so that a fast camera has no more flukes; and once a face has looked flat.
_MEASURED_EVERY, _FLAT_MEASURED_EVERY = 0.09, 0.29
# A track starts with a face that is turned no further than this.
FRONTAL = 0.2
# Frames that correlate less than this may show different faces, so the encoder is asked.
_SMOOTH = 0.85
# The least cosine of one face's embeddings: in like poses at one sitting, and between facing ahead and turned.
_SAME_POSE, _ANY_POSE = 0.6, {"builtin": 0.4, "opencv": 0.5}


@dataclass(frozen=True)
class _Sighting:
    faces: FaceReader
    pixels: Image
    landmarks: Array
    at: float

    @cached_property
    def view(self) -> FaceView:
        return FaceView(self.pixels, self.landmarks)

    @cached_property
    def features(self) -> Array:
        return self.faces.features(aligned(self.pixels, self.landmarks))

    def is_near(self, landmarks: Array) -> bool:
        return bool(np.linalg.norm(landmarks - self.landmarks, axis=1).max() < _MOST_STEP * face_size(self.landmarks))

    def follows(self, earlier: _Sighting) -> bool:
        return earlier.view.likeness(self.view) >= _SMOOTH

    def is_like(self, other: _Sighting) -> bool:
        return _cosine(self.features, other.features) >= _SAME_POSE


class Track:
    """It starts with a sample and the image that it was read from. Turns are measured from that pose."""

    def __init__(self, faces: FaceReader, image: Image, sample: FaceSample, at: float) -> None:
        assert sample.landmarks is not None
        self._faces, self._embedding, self._size = faces, sample.embedding, max(image.shape[:2])
        self._evidence, self._measure_at = 0.0, -math.inf
        pixels, landmarks = colour(image), sample.landmarks[0]
        self._first = self._last = self._sighting(pixels, landmarks, at) or _Sighting(faces, pixels, landmarks, at)

    @staticmethod
    def can_start_with(sample: FaceSample) -> bool:
        assert sample.landmarks is not None
        return abs(yaw(sample.landmarks[0])) <= FRONTAL

    @property
    def landmarks(self) -> Array:
        return self._last.landmarks

    @property
    def yaw(self) -> float:
        return turn_between(yaw(self._first.landmarks), yaw(self._last.landmarks))

    def unseen_seconds(self, at: float) -> float:
        return at - self._last.at

    def follow(self, frame: Image, at: float) -> bool:
        """Whether the frame shows this face. One that does not is passed over, since it may only be blurred."""
        pixels = colour(frame if max(frame.shape[:2]) == self._size else fitted(frame, self._size, 1)[0])
        # A face that was lost as it turned aside comes back looking more as it did at first.
        known = (self._last, self._first)
        if not (seen := self._sighting(pixels, self._last.landmarks, at)):
            near = (face for face in self._faces.detect(pixels) if any(one.is_near(face) for one in known))
            seen = next((self._sighting(pixels, face, at) for face in near), None)
        if seen and (seen.follows(self._last) or any(seen.is_like(one) for one in known)):
            self._last = seen
        return self._last is seen

    def is_in_depth(self, turn: Turn) -> bool:
        """Whether the nose has moved as a head's does, and that head is the one of the first sample.

        Ask once for each turned frame. The frames add up, so that one fluke among many of a picture does not pass.
        """
        if self._last.at < self._measure_at:
            return False
        excess = turn.side * parallax(self._first.view, self._last.view) - LEAST_PARALLAX
        self._evidence = max(-_CONVINCING, self._evidence + excess)
        self._measure_at = self._last.at + (_MEASURED_EVERY if self._evidence > -_CONVINCING else _FLAT_MEASURED_EVERY)
        if self._evidence < _CONVINCING or _cosine(self._embedding, self._last.features) < _ANY_POSE[self._faces.pack]:
            return False
        self._evidence = 0
        return True

    def holds(self, sample: FaceSample) -> bool:
        """Whether a sample from the frame that was followed last is of this face."""
        assert sample.landmarks is not None
        return self._last.is_near(sample.landmarks[0]) and _cosine(self._embedding, sample.embedding) >= _SAME_POSE

    def _sighting(self, pixels: Image, guess: Array, at: float) -> _Sighting | None:
        found = refiner().confirm(pixels, guess)
        return _Sighting(self._faces, pixels, found.landmarks, at) if found else None


@cache
def refiner() -> Detector:
    """The shipped detector tracks for either pack: its landmarks are the steadier, and the limits are set on them."""
    return Detector(assets.MODELS / "face-detector.safetensors")


def _cosine(first: Array, second: Array) -> float:
    return float(np.vdot(first, second) / np.linalg.norm(first) / np.linalg.norm(second))
