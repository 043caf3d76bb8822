"""The feed of a device that gives single pictures during a visit, and is silent between visits."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from station.capture.cameras import upright
from station.capture.feed import Frame
from station.domain.sources import Source
from station.domain.traits import Subset, Trait
from station.errors import StationError
from station.support.arrays import Image
from station.support.language import tr

CHECK_SECONDS = 5.0
RETRY_SECONDS = 2.0
# Time for the last picture to be judged, since the visit may need no other.
PAUSE_SECONDS = 0.3
_MOST_WAITING = 20
_BLANK = np.full((480, 640), 24, np.uint8)


@dataclass(frozen=True)
class Shot:
    pixels: Image
    shows: Trait | None = None
    for_preview: bool = False


Show = Callable[[Shot], None]


class StillCamera(Protocol):
    """Each method raises a StationError for a fault."""

    # Whether pictures come by themselves, even while the visitor is at the other camera.
    captures_unasked: bool

    def check(self) -> None:
        """Between visits: whether it could serve one."""

    def begin(self) -> None:
        """A visit begins, and nothing from before may count."""

    def capture(self, trait: Trait | None, show: Show) -> None:
        """Make one try, and show whatever it gives. There is no trait while the other camera is in use."""


@dataclass(frozen=True, eq=False)
class _Request:
    trait: Trait | None
    visit: object


class StillFeed:
    """Each picture waits until its trait is asked for, is taken once, and is forgotten when the visit ends.

    `latest` is only for painting. Between visits it is blank.
    """

    def __init__(self, camera: StillCamera, traits: Callable[[], Subset], rotation: int, source: Source) -> None:
        """`traits` gives those that the device is chosen for."""
        self.latest: Frame | None = None
        self.fault: str | None = None
        self.count = 0
        self._camera, self._traits, self._rotation, self._source = camera, traits, rotation, source
        self._request: _Request | None = None
        self._waiting: list[tuple[Trait | None, Frame]] = []
        self._lock, self._news, self._stopping = threading.RLock(), threading.Event(), False
        self._thread = threading.Thread(target=self._serve, name="camera stills", daemon=True)
        self._thread.start()

    def ask(self, trait: Trait | None) -> None:
        """With None the visit ends."""
        own = trait if trait in self._traits() else None
        with self._lock:
            before = self._request
            if trait is None:
                self._request, self._waiting = None, []
            elif before is None:
                self._request = _Request(own, visit=object())
                self._camera.begin()
            elif before.trait is not own:
                self._request = _Request(own, before.visit)
            if self._request is not before:
                self._paint_blank()
                self._news.set()

    def peek(self, trait: Trait) -> Frame | None:
        with self._lock:
            return next((frame for meant, frame in self._waiting if meant in (trait, None)), None)

    def take(self, trait: Trait) -> Frame | None:
        with self._lock:
            frame = self.peek(trait)
            self._waiting = [(meant, other) for meant, other in self._waiting if other is not frame]
            return frame

    def stop(self) -> None:
        with self._lock:
            self._stopping, self._request, self._waiting, self.latest = True, None, [], None
        self._news.set()

    def join(self, timeout: float = 2) -> bool:
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _serve(self) -> None:
        while not self._stopping:
            request = self._request
            try:
                self._attend(request)
                pause = PAUSE_SECONDS if request else CHECK_SECONDS
            except Exception as error:
                self._fail(error)
                pause = RETRY_SECONDS if request else CHECK_SECONDS
            self._news.wait(pause)
            self._news.clear()

    def _attend(self, request: _Request | None) -> None:
        if request is None:
            self._camera.check()
        elif self._camera.captures_unasked or (request.trait and not self.peek(request.trait)):
            self._camera.capture(request.trait, partial(self._show, request))
        else:
            return
        with self._lock:
            self.fault = None
            if self.latest is None:
                self._paint_blank()

    def _show(self, request: _Request, shot: Shot) -> None:
        pixels = upright(shot.pixels, self._rotation)
        with self._lock:
            now = self._request
            # A scanner that was told one eye may have been shown the other by now.
            in_time = now is request or (now and now.visit is request.visit and self._camera.captures_unasked)
            if in_time:
                self.latest = self._frame(pixels, shot.shows, shot.for_preview)
                if not shot.for_preview:
                    self._waiting = [*self._waiting, (shot.shows or request.trait, self.latest)][-_MOST_WAITING:]

    def _paint_blank(self) -> None:
        self.latest = None if self.fault or self._stopping else self._frame(_BLANK, None, for_preview=True)

    def _frame(self, pixels: Image, shows: Trait | None, for_preview: bool) -> Frame:
        self.count += 1
        return Frame(pixels, self.count, time.monotonic(), self._source, shows, for_preview, still=True)

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, StationError):
            logging.getLogger(__name__).warning("A scanner failed: %r", error)
        with self._lock:
            self.latest = None
            self.fault = str(error) if isinstance(error, StationError) else tr("The scanner has failed. Check it.")
