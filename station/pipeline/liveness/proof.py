"""A visitor's proof of being live: a challenge, along the track that the samples come from."""

from random import Random

from station.domain.liveness import Turn
from station.domain.reasons import Reason
from station.pipeline.liveness.challenge import TURNED, Challenge
from station.pipeline.liveness.track import Track
from station.support.arrays import Image
from station.support.language import tr

# A face that is not seen for longer than this has left. One that turned out of sight has the time to be called back.
GAP_SECONDS, ASIDE_GAP_SECONDS = 1.0, 3.0
# After so many seconds, a lost face is more than a blur, and a turn that is not yet enough will not become so.
_LOST, _STUCK = 0.25, 2.0
# The yaws from which a head is trying to turn, and from which it is hard to compare with its first picture.
_TRYING, _FAR = 0.04, 0.35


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

    def instruction(self, at: float) -> str | None:
        """The prompt in words, or how to mend a turn that is too large or too small."""
        if not (turn := self.turn):
            return None
        reached, is_stuck = turn.side * self.track.yaw, self._challenge.unanswered_seconds(at) > _STUCK
        if (reached >= TURNED and self.track.unseen_seconds(at) > _LOST) or (is_stuck and reached >= _FAR):
            return tr("Not so far")
        return tr("A little further") if is_stuck and reached >= _TRYING else turn.instruction

    def see(self, frame: Image, at: float, may_prompt: bool) -> None:
        """The first prompt waits for `may_prompt`."""
        went_aside = self.turn is not None and abs(self.track.yaw) >= TURNED
        has_ended = self.track.unseen_seconds(at) > (ASIDE_GAP_SECONDS if went_aside else GAP_SECONDS)
        is_seen = not has_ended and self.track.follow(frame, at)
        self.faces_ahead = is_seen and abs(self.track.yaw) < TURNED
        if self.passed:
            self.is_void = has_ended
        elif self.turn is None and not self.faces_ahead:
            self.is_void = has_ended or is_seen
        elif has_ended:
            self.failure = Reason.TRACK_BROKEN
        elif is_seen and may_prompt:
            self._challenge.see(at, self.track.yaw, self.track.is_in_depth)
            self.failure = self._challenge.failure
        elif went_aside and not is_seen:
            self._challenge.prompt_if_due(at)
