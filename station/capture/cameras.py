"""Cameras, and a thread that keeps one's latest frame."""

import threading
import time
from collections.abc import Callable
from typing import Protocol

import cv2
import numpy as np

from station.arrays import Image
from station.errors import CaptureError


class Camera(Protocol):
    def read(self) -> Image:
        """Wait for the next frame. Raises CaptureError when there will be none."""

    def close(self) -> None: ...


class VideoCamera:
    """A camera by its number, or a video file played once at its own speed."""

    def __init__(self, source: int | str) -> None:
        self._capture = cv2.VideoCapture(source)
        if not self._capture.isOpened():
            raise CaptureError("The camera cannot be opened. Check that it is plugged in and not in use.")
        self._pause = 1 / (self._capture.get(cv2.CAP_PROP_FPS) or 25) if isinstance(source, str) else 0

    def read(self) -> Image:
        time.sleep(self._pause)
        delivered, frame = self._capture.read()
        if not delivered:
            raise CaptureError("The camera has stopped. Check its cable, and choose it again.")
        return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)

    def close(self) -> None:
        self._capture.release()


class Feed:
    """Opens and reads a camera on a thread of its own, since either can block."""

    def __init__(self, opener: Callable[[], Camera]) -> None:
        self.latest: Image | None = None
        self.fault: str | None = None
        self._count = 0
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(opener,), name="camera", daemon=True)
        self._thread.start()

    def fresh(self, timeout: float = 3) -> Image:
        """A frame taken after this call, so that an earlier visitor's frame never stands in for this one's."""
        with self._changed:
            # The next frame may have been exposed already; the one after it cannot have been.
            wanted = self._count + 2
            arrived = self._changed.wait_for(lambda: self.fault is not None or self._count >= wanted, timeout)
            if self.fault or not arrived or self.latest is None:
                raise CaptureError(self.fault or "The camera gives no new picture. Check its cable.")
            return self.latest

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(timeout=2)

    def _run(self, opener: Callable[[], Camera]) -> None:
        try:
            camera = opener()
            try:
                while not self._stopping.is_set():
                    self._offer(camera.read())
            finally:
                camera.close()
        except CaptureError as error:
            with self._changed:
                self.latest, self.fault = None, str(error)
                self._changed.notify_all()

    def _offer(self, frame: Image) -> None:
        # A live sensor never gives the same frame twice; an unplugged camera's driver may do so for ever.
        if self.latest is not None and np.array_equal(frame, self.latest):
            self._stopping.wait(0.02)
            return
        with self._changed:
            self.latest, self._count = frame, self._count + 1
            self._changed.notify_all()
