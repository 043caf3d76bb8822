"""A camera's stream of new frames, kept up through its faults on threads of its own."""

import logging
import threading
import time
import zlib
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from station.capture.cameras import Camera, upright
from station.domain.sources import Source
from station.domain.traits import Trait
from station.errors import StationError
from station.support.arrays import Image
from station.support.language import tr

# DirectShow starts a camera again for each setting, and one camera at a time.
OPENING_SECONDS = 15.0
SILENCE_SECONDS = 1.5
RETRY_SECONDS = 1.0
# A camera on a network is given so many times as long for a frame, and before it is tried again.
_REMOTE_PATIENCE = 3
# A call into a driver cannot be interrupted, so a thread that hangs in one is left behind, but only so many.
_MOST_READERS = 3
# Drivers keep a ring of a few buffers, which some replay for ever once the camera is gone.
_REMEMBERED = 32


@dataclass(frozen=True)
class Frame:
    """`at` is in seconds of the monotonic clock. `shows` is the trait that the device itself says this is.

    A frame `for_preview` is painted, and never captured. A `still` is a single picture that was taken on purpose,
    and no part of a video.
    """

    pixels: Image
    number: int
    at: float
    source: Source
    shows: Trait | None = None
    for_preview: bool = False
    still: bool = False


class Feed:
    """`latest` is None whenever there is a `fault`, so an old frame can never pass for a new one."""

    def __init__(
        self, opener: Callable[[], Camera], rotation: int = 0, source: Source = Source.CAMERA, remote: bool = False
    ) -> None:
        self.latest: Frame | None = None
        self.fault: str | None = None
        self.count = 0
        self._opener, self._rotation, self._source = opener, rotation, source
        self._remote, self._patience = remote, _REMOTE_PATIENCE if remote else 1
        # A recording's frames do come round again.
        self._seen: deque[int] = deque(maxlen=1 if source is Source.RECORDING else _REMEMBERED)
        self._brightness = 0.0
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._readers: list[threading.Thread] = []
        self._current: threading.Thread | None = None
        self._deadline, self._if_late = 0.0, ""
        self._supervisor = threading.Thread(target=self._supervise, name="camera supervisor", daemon=True)
        self._supervisor.start()

    def stop(self) -> None:
        """Returns at once. The camera is released when its current call returns."""
        with self._lock:
            self._stopping.set()
            self._current = self.latest = None

    def join(self, timeout: float = 2) -> bool:
        """Whether every thread has ended in time."""
        end = time.monotonic() + timeout
        self._supervisor.join(timeout)
        for reader in self._readers:
            reader.join(max(0, end - time.monotonic()))
        return not any(thread.is_alive() for thread in (self._supervisor, *self._readers))

    def _supervise(self) -> None:
        while not self._stopping.is_set():
            self._readers = [reader for reader in self._readers if reader.is_alive()]
            if len(self._readers) < _MOST_READERS:
                reader = threading.Thread(target=self._read, name="camera reader", daemon=True)
                with self._lock:
                    self._current = None if self._stopping.is_set() else reader
                    self._expect(
                        OPENING_SECONDS, tr("The camera does not answer. Close other programs, or reconnect it.")
                    )
                reader.start()
                self._readers.append(reader)
                while self._current is reader and not self._stopping.wait(0.05):
                    if time.monotonic() > self._deadline:
                        self._fail(reader, self._if_late)
            self._stopping.wait(RETRY_SECONDS * self._patience)

    def _read(self) -> None:
        me = threading.current_thread()
        try:
            with closing(self._opener()) as camera:
                while self._current is me:
                    if (pixels := camera.read()) is not None:
                        self._offer(me, pixels)
        except StationError as error:
            self._fail(me, str(error))
        except Exception as error:  # Drivers raise what they like.
            cause = type(error).__name__ if self._remote else repr(error)  # Its text may hold a password.
            logging.getLogger(__name__).warning("A camera failed: %s", cause)
            self._fail(me, tr("The camera has failed. Unplug it and plug it in again."))

    def _offer(self, reader: threading.Thread, pixels: Image) -> None:
        # An infrared emitter may light only every other frame. Only the change tells: a lit face can be on black.
        before, self._brightness = self._brightness, float(pixels[::16, ::16].mean())
        if self._brightness < before / 2:
            return
        # A live sensor never gives the same frame twice.
        if (digest := zlib.crc32(np.ascontiguousarray(pixels).data)) in self._seen:
            self._if_late = _FROZEN
            if self._remote and self.latest:
                # Compressed video of an empty room does, though. It shows that the camera works, and nothing more.
                self._expect(SILENCE_SECONDS * self._patience, _FROZEN)
                return
            self._stopping.wait(0.01)
            return
        self._seen.append(digest)
        turned = upright(pixels, self._rotation)
        with self._lock:
            if self._current is reader:
                self.count += 1
                self.latest, self.fault = Frame(turned, self.count, time.monotonic(), self._source), None
                self._expect(SILENCE_SECONDS * self._patience, _FROZEN)

    def _expect(self, seconds: float, otherwise: str) -> None:
        self._deadline, self._if_late = time.monotonic() + seconds, otherwise

    def _fail(self, reader: threading.Thread, fault: str) -> None:
        with self._lock:
            if self._current is reader:
                self._current, self.latest, self.fault = None, None, fault


_FROZEN = tr("The camera gives no new picture. Check its cable and its lens cover.")
