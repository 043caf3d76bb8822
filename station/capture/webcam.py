"""A camera that is plugged into this computer, with what each of OpenCV's back ends needs."""

import threading
import time
from contextlib import AbstractContextManager, nullcontext

import cv2
import numpy as np

from station.capture import devices
from station.errors import CaptureError
from station.support.arrays import Image
from station.support.language import tr

PIXEL_FORMATS = ("MJPG", "YUYV", "GREY", "Y16")
_DIRECTSHOW_NAMES = {"YUYV": "YUY2", "GREY": "Y800"}
# All of DirectShow's captures share one table of devices, which OpenCV does not lock.
_DIRECTSHOW_LOCK = threading.Lock()
# A damaged MJPG frame fails one read.
_MOST_MISSES = 3
_PAUSE_AFTER_A_MISS = 0.05
_LEAST_DEEP_BITS = 10
# So large a share of the pixels may be hot, and is not allowed to set the depth.
_HOT_SHARE = 0.001


class DeviceCamera:
    def __init__(self, device: devices.VideoDevice, size: tuple[int, int], pixel_format: str) -> None:
        """A camera that lacks the size or the format gives the nearest that it has."""
        self._directshow = devices.BACKEND == cv2.CAP_DSHOW
        self._lock: AbstractContextManager[object] = _DIRECTSHOW_LOCK if self._directshow else nullcontext()
        self._misses: int | None = None
        self._bits = _LEAST_DEEP_BITS
        with self._lock:
            self._capture = cv2.VideoCapture(device.index, devices.BACKEND)
            try:
                self._set_up(device, size, pixel_format)
            except BaseException:
                self._capture.release()
                raise

    def _set_up(self, device: devices.VideoDevice, size: tuple[int, int], pixel_format: str) -> None:
        if not self._capture.isOpened():
            devices.require_backend()
            raise CaptureError(
                devices.withheld_permission(device) or tr("The camera is busy. Close the program that is using it.")
            )
        name = _DIRECTSHOW_NAMES.get(pixel_format, pixel_format) if self._directshow else pixel_format
        formats = [(cv2.CAP_PROP_FOURCC, _fourcc(name))] if name else []
        sizes = [(cv2.CAP_PROP_FRAME_WIDTH, size[0]), (cv2.CAP_PROP_FRAME_HEIGHT, size[1])] if all(size) else []
        # DirectShow forgets the format when the size changes. Elsewhere the format decides which sizes there are.
        for setting in sizes + formats if self._directshow else formats + sizes:
            self._capture.set(*setting)
        # OpenCV would keep only the high byte, which leaves 10-bit values black.
        if self._capture.get(cv2.CAP_PROP_FOURCC) == _fourcc("Y16"):
            self._capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)

    def read(self) -> Image | None:
        """DirectShow and AVFoundation give up on a frame after a second, which a camera may need to start."""
        delivered, frame = self._capture.read()
        if delivered:
            self._misses = 0
            frame = self._eight_bits(frame) if frame.dtype == np.uint16 else frame
            return frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
        if self._misses is not None:
            self._misses += 1
            if self._misses >= _MOST_MISSES:
                raise CaptureError(tr("The camera has stopped, or another program has it. Check its cable."))
        time.sleep(_PAUSE_AFTER_A_MISS)
        return None

    def _eight_bits(self, frame: Image) -> Image:
        """The depth is the greatest seen so far, so that a dark frame stays dark."""
        self._bits = max(self._bits, int(np.quantile(frame[::4, ::4], 1 - _HOT_SHARE, method="lower")).bit_length())
        return (frame >> (self._bits - 8)).clip(max=255).astype(np.uint8)

    def close(self) -> None:
        with self._lock:
            self._capture.release()


def _fourcc(name: str) -> int:
    return cv2.VideoWriter.fourcc(*name.ljust(4))
