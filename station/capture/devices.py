"""The cameras that are plugged in, each under an id that outlives a change of its index."""

import sys
from dataclasses import dataclass
from pathlib import Path

import cv2

BACKEND = {"win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
# Linux numbers its cameras in the order of their arrival, and links to them by serial number and by port.
_LINKS = (Path("/dev/v4l/by-id"), Path("/dev/v4l/by-path"))


@dataclass(frozen=True)
class VideoDevice:
    id: str
    name: str
    index: int


def list_devices() -> list[VideoDevice]:
    from cv2_enumerate_cameras import enumerate_cameras

    links = {str(link.resolve()): link.name for folder in reversed(_LINKS) for link in sorted(folder.glob("*"))}
    found = (
        VideoDevice(links.get(one.path or "") or one.path or one.name, one.name, one.index)
        for one in enumerate_cameras(BACKEND)
    )
    return sorted(found, key=lambda device: device.index)
