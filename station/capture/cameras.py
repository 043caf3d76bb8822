"""Cameras, and the videos and folders that can stand in for them."""

import itertools
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from station.capture import devices
from station.capture.images import images_in, read_image
from station.domain.sources import Source
from station.errors import CaptureError
from station.support.arrays import Image
from station.support.language import tr

DEVICE, VIDEO, FOLDER, DRAWN = "device", "video", "folder", "drawings"
RESOLUTIONS = ((640, 480), (1280, 720), (1920, 1080), (2592, 1944), (3840, 2160))
PIXEL_FORMATS = ("MJPG", "YUYV", "GREY")
ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_FOLDER_RATE = 10


class Camera(Protocol):
    def read(self) -> Image:
        """Wait for the next frame. Raises a StationError when there will be none."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class CameraChoice:
    """`place` is a device's id or a path. Zero and empty leave the camera's own settings.

    `rotation` is clockwise and turns the data; `mirrored` turns only the preview.
    """

    kind: str
    place: str
    name: str
    width: int = 0
    height: int = 0
    pixel_format: str = ""
    rotation: int = 0
    mirrored: bool = True

    @property
    def source(self) -> Source:
        return {DEVICE: Source.CAMERA, DRAWN: Source.DRAWINGS}.get(self.kind, Source.RECORDING)


def open_camera(choice: CameraChoice) -> Camera:
    if choice.kind == DEVICE:
        return DeviceCamera(choice)
    return VideoCamera(Path(choice.place)) if choice.kind == VIDEO else FolderCamera(Path(choice.place))


def upright(frame: Image, rotation: int) -> Image:
    return cv2.rotate(frame, ROTATIONS[rotation]) if rotation else frame


class DeviceCamera:
    def __init__(self, choice: CameraChoice) -> None:
        device = next((one for one in devices.list_devices() if one.id == choice.place), None)
        if device is None:
            raise CaptureError(tr("The camera is not connected. Plug it in, or choose another."))
        self._capture = cv2.VideoCapture(device.index, devices.BACKEND)
        if not self._capture.isOpened():
            raise CaptureError(tr("The camera is busy. Close the program that is using it."))
        # The format decides which sizes there are, so it is set first.
        if choice.pixel_format:
            self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*choice.pixel_format))
        if choice.width:
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, choice.width)
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, choice.height)

    def read(self) -> Image:
        delivered, frame = self._capture.read()
        if not delivered:
            raise CaptureError(tr("The camera has stopped, or another program has it. Check its cable."))
        return frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)

    def close(self) -> None:
        self._capture.release()


class Pace:
    """Keeps a stand-in to a camera's rate, however long its frames take to make."""

    def __init__(self, rate: float) -> None:
        self._interval, self._due = 1 / rate, time.monotonic()

    def wait(self) -> None:
        self._due = max(self._due + self._interval, time.monotonic() - self._interval)
        time.sleep(max(0, self._due - time.monotonic()))


class VideoCamera:
    """Plays a video at its own speed, over and over."""

    def __init__(self, path: Path) -> None:
        self._unplayable = CaptureError(tr("{path} cannot be played. Choose another video.", path=path))
        # OpenCV would take other text for an address on a network.
        if not path.is_file():
            raise self._unplayable
        self._capture = cv2.VideoCapture(str(path.resolve()))
        self._pace = Pace(float(np.clip(self._capture.get(cv2.CAP_PROP_FPS) or 25, 2, 60)))

    def read(self) -> Image:
        delivered, frame = self._capture.read()
        if not delivered:
            self._capture.set(cv2.CAP_PROP_POS_FRAMES, 0)
            delivered, frame = self._capture.read()
        if not delivered:
            raise self._unplayable
        self._pace.wait()
        return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)

    def close(self) -> None:
        self._capture.release()


class FolderCamera:
    """Shows a folder's images in turn, over and over."""

    def __init__(self, folder: Path) -> None:
        paths = images_in(folder)
        if len(paths) < 2:
            raise CaptureError(tr("{path} needs two images or more to stand in for a camera.", path=folder))
        self._paths, self._pace = itertools.cycle(paths), Pace(_FOLDER_RATE)

    def read(self) -> Image:
        self._pace.wait()
        return read_image(next(self._paths))

    def close(self) -> None:
        """There is no device to release."""
