"""Noticing a pass that is held up to the face camera, once for each showing."""

import time

from station.capture.cameras import STILL_KINDS
from station.capture.feed import Frame
from station.capture.rig import Cameras
from station.desk.api import Desk
from station.domain.traits import Trait

LOOK_SECONDS = 0.4
# A pass that began a visit begins no other until so many looks in a row have missed it. Badges are worn in view.
_MISSED_LOOKS = 8


class PassLookout:
    """Call `look` whenever it is `due`, and say which pass was `taken` for a visit. It stores and logs nothing."""

    def __init__(self, cameras: Cameras) -> None:
        self._cameras, self._frames = cameras, cameras.frames(Trait.FACE)
        self._next_look, self._taken, self._missed = 0.0, "", 0

    def resume(self) -> None:
        """Earlier frames do not count."""
        self._frames = self._cameras.frames(Trait.FACE)

    @property
    def due(self) -> bool:
        """Never at a scanner, whose pictures are kept for the visit."""
        camera = self._cameras.choice(Trait.FACE)
        is_video = camera is not None and camera.kind not in STILL_KINDS
        return is_video and time.monotonic() >= self._next_look and self._frames.peek() is not None

    def step(self) -> Frame | None:
        self._next_look = time.monotonic() + LOOK_SECONDS
        return self._frames.take()

    def look(self, desk: Desk) -> str | None:
        """Take a step, and give the text of a pass that waits for its visit. Raises InputError if there are several."""
        if not (frame := self.step()):
            return None
        seen = desk.passes.seen_in(frame.pixels)
        # A scanner may have typed it in small letters, or with more around it.
        is_taken = seen is not None and seen in self._taken.upper()
        self._missed = 0 if is_taken else self._missed + 1
        if self._missed >= _MISSED_LOOKS:
            self._taken = ""
        return None if is_taken else seen

    def taken(self, text: str) -> None:
        self._taken, self._missed = text, 0
