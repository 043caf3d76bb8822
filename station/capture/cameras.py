"""Cameras, and the videos and folders that can stand in for them."""

import itertools
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from station.capture import devices
from station.capture.images import images_in, read_image
from station.capture.loading import protocols
from station.capture.network.address import RTSP, Address
from station.capture.webcam import DeviceCamera
from station.domain.sources import Source
from station.errors import CaptureError
from station.support.arrays import Image
from station.support.language import tr

DEVICE, NETWORK, SCANNER, WATCHED = "device", "network", "scanner", "watched"
VIDEO, FOLDER, DRAWN = "video", "folder", "drawings"
# These give single pictures, and only during a visit.
STILL_KINDS = (SCANNER, WATCHED)
# A scanner's id goes on with "face" or "iris", and its serial number.
SCANNER_PREFIX = "mosip:"
_SOURCES = {
    DEVICE: Source.CAMERA,
    NETWORK: Source.CAMERA,
    SCANNER: Source.CAMERA,
    WATCHED: Source.FILES,
    VIDEO: Source.RECORDING,
    FOLDER: Source.RECORDING,
    DRAWN: Source.DRAWINGS,
}
RESOLUTIONS = ((640, 480), (1280, 720), (1920, 1080), (2592, 1944), (3840, 2160))
ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_FOLDER_RATE = 10


class Camera(Protocol):
    def read(self) -> Image | None:
        """Wait for the next frame, or give None if it is late. Raises a StationError when there will be none."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class CameraChoice:
    """`place` is a device's id, a path, or a network camera's host, whose whole address is the `secret`.

    Zero and empty leave the size and the format to the station. `rotation` is clockwise and turns the data; `mirrored`
    turns only the preview.
    """

    kind: str
    place: str
    name: str
    width: int = 0
    height: int = 0
    pixel_format: str = ""
    rotation: int = 0
    mirrored: bool = True
    secret: str = field(default="", repr=False)

    @property
    def source(self) -> Source:
        return _SOURCES.get(self.kind, Source.RECORDING)

    @property
    def identity(self) -> tuple[str, str, str]:
        """The same for one camera, whatever its settings."""
        return self.kind, self.place, self.secret


def open_camera(choice: CameraChoice) -> Camera:
    if choice.kind == DEVICE:
        device = devices.find_device(choice.place, choice.name)
        return DeviceCamera(device, (choice.width, choice.height), choice.pixel_format)
    if choice.kind == NETWORK:
        address = Address.parse(choice.secret)
        return protocols().RtspCamera(address) if address.scheme == RTSP else protocols().MjpegCamera(address)
    return VideoCamera(Path(choice.place)) if choice.kind == VIDEO else FolderCamera(Path(choice.place))


def upright(frame: Image, rotation: int) -> Image:
    return cv2.rotate(frame, ROTATIONS[rotation]) if rotation else frame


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
