"""The cameras that are plugged in, each under an id that outlives a change of its index."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2

from station.errors import CaptureError
from station.support.language import tr

# OpenCV's wheels for Windows are built without Media Foundation.
BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_BACKEND_NAMES = {cv2.CAP_DSHOW: "DirectShow", cv2.CAP_AVFOUNDATION: "AVFoundation", cv2.CAP_V4L2: "Video4Linux"}
# Linux numbers its cameras in the order of their arrival, and links to them by serial number and by port.
_BY_SERIAL, _BY_PORT = Path("/dev/v4l/by-id"), Path("/dev/v4l/by-path")
_WINDOWS_CONSENT = r"Software\Microsoft\Windows\CurrentVersion\CapabilityAccessManager\ConsentStore\webcam"


@dataclass(frozen=True)
class VideoDevice:
    """`port` is Linux's name for the socket that it is plugged into."""

    id: str
    name: str
    index: int
    port: str = ""


def require_backend() -> None:
    if BACKEND not in cv2.videoio_registry.getCameraBackends():
        raise CaptureError(
            tr(
                "This build of OpenCV lacks {backend}, so no camera can open. Install opencv-python-headless again.",
                backend=_BACKEND_NAMES[BACKEND],
            )
        )


def list_devices() -> list[VideoDevice]:
    from cv2_enumerate_cameras import enumerate_cameras

    found, serials, ports = enumerate_cameras(BACKEND), _links(_BY_SERIAL), _links(_BY_PORT)
    # Two cameras without serial numbers, or two sensors of one camera, share a link. Whichever came last has it.
    sharing = {(one.vid, one.pid) for one in found if one.path not in serials}
    devices = []
    for one in found:
        serial = None if (one.vid, one.pid) in sharing else serials.get(one.path or "")
        port = ports.get(one.path or "", "")
        devices.append(VideoDevice(serial or port or one.path or one.name, one.name, one.index, port))
    return sorted(devices, key=lambda device: device.index)


def find_device(place: str, name: str) -> VideoDevice:
    """One that was chosen by its port is still found there when its twin has gone, but another model is not."""
    for device in list_devices():
        by_port = place == device.port
        if (by_port and name == device.name) or (not by_port and place == device.id):
            return device
    raise CaptureError(tr("The camera is not connected. Plug it in, or choose another."))


def _links(folder: Path) -> dict[str, str]:
    return {str(link.resolve()): link.name for link in sorted(folder.glob("*"), reverse=True)}


def withheld_permission(device: VideoDevice) -> str | None:
    """What to do, if it is the system that keeps the camera shut. OpenCV gives no cause when it cannot open one."""
    if sys.platform == "win32":
        if "Deny" in _windows_switches():
            return tr("Windows forbids the camera. Allow desktop apps in Settings, Privacy & security, Camera.")
    elif sys.platform == "darwin":
        import AVFoundation  # type: ignore[import-not-found,unused-ignore]

        status = AVFoundation.AVCaptureDevice.authorizationStatusForMediaType_(AVFoundation.AVMediaTypeVideo)
        if status != AVFoundation.AVAuthorizationStatusAuthorized:
            return tr("macOS has not allowed the camera. Allow it in System Settings, Privacy & Security, Camera.")
    elif not os.access(node := f"/dev/video{device.index}", os.R_OK | os.W_OK):
        return tr("You have no permission to use {path}. Join the group video, and log in again.", path=node)
    return None


def _windows_switches() -> Iterable[str]:
    """Those for the computer, for the user, and for the user's desktop programs."""
    switches: list[str] = []
    if sys.platform == "win32":
        import winreg

        for root, key in (
            (winreg.HKEY_LOCAL_MACHINE, _WINDOWS_CONSENT),
            (winreg.HKEY_CURRENT_USER, _WINDOWS_CONSENT),
            (winreg.HKEY_CURRENT_USER, rf"{_WINDOWS_CONSENT}\NonPackaged"),
        ):
            with suppress(OSError), winreg.OpenKey(root, key) as opened:
                switches.append(winreg.QueryValueEx(opened, "Value")[0])
    return switches
