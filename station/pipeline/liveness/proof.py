"""A visitor's proof of being live: a challenge, along the track that the samples come from."""

from random import Random

from station.domain.liveness import Turn
from station.domain.reasons import Reason
from station.pipeline.liveness.challenge import TURNED, Challenge
from station.pipeline.liveness.track import Track
from station.support.arrays import Image


class Proof:
    """One that `is_void` has ended without blame: the face went before the first prompt, or after the last."""

    def __init__(self, track: Track, random: Random, at: float) -> None:
        self.track, self._challenge = track, Challenge(random, at)
        self.is_void = False
        self.failure: Reason | None = None
        # Whether the last frame showed the face, and not turned to either side.
        self.faces_ahead = True

    @property
    def passed(self) -> bool:
        return self._challenge.passed

    @property
    def turn(self) -> Turn | None:
        return None if self.passed else self._challenge.turn

    def see(self, frame: Image, at: float, may_prompt: bool) -> None:
        """The first prompt waits for `may_prompt`."""
        has_ended = self.track.has_ended(at)
        is_seen = not has_ended and self.track.follow(frame, at)
        self.faces_ahead = is_seen and abs(self.track.yaw) < TURNED
        if self.passed:
            self.is_void = has_ended
        elif self.turn is None and not self.faces_ahead:
            self.is_void = True
        elif has_ended:
            self.failure = Reason.TRACK_BROKEN
        elif is_seen and may_prompt:
            self._challenge.see(at, self.track.yaw, self.track.is_in_depth)
            self.failure = self._challenge.failure
