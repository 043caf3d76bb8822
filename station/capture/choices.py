"""A choice of camera, from what was found or from what somebody typed."""

from pathlib import Path
from typing import TYPE_CHECKING

from station.capture.cameras import DEVICE, FOLDER, NETWORK, SCANNER, SCANNER_PREFIX, VIDEO, WATCHED, CameraChoice
from station.capture.devices import VideoDevice
from station.capture.loading import protocols
from station.capture.network.address import Address
from station.errors import InputError
from station.support.arguments import as_path
from station.support.language import tr

if TYPE_CHECKING:
    from station.capture.mosip.service import MosipDevice


def plugged_in(device: VideoDevice) -> CameraChoice:
    return CameraChoice(DEVICE, device.id, device.name)


def scanner(device: MosipDevice) -> CameraChoice:
    return CameraChoice(SCANNER, device.id, device.name, mirrored=False)


def network(address: Address) -> CameraChoice:
    return CameraChoice(NETWORK, address.public, address.public, secret=address.whole)


def watched(folder: Path) -> CameraChoice:
    if not folder.is_dir():
        raise InputError(tr("{path} is no folder. Give the one in which the scanner's program saves.", path=folder))
    return CameraChoice(WATCHED, str(folder), tr("New files in {name}", name=folder.name or folder), mirrored=False)


def named(place: str) -> CameraChoice:
    """By a scanner's id, an address, or the path of a video or a folder that stands in for a camera."""
    if place.startswith(SCANNER_PREFIX):
        if found := next((device for device in protocols().discover() if device.id == place), None):
            return scanner(found)
        raise InputError(
            tr("No scanner {place!r} answers. Check the list of scanners (`station cameras scanners`).", place=place)
        )
    if "://" not in place and (path := as_path(place)).exists():
        return stand_in(path)
    # An address that lacks its scheme may still hold a password, which no message should repeat.
    if "://" in place or "@" in place or "?" in place:
        return network(Address.parse(place))
    raise InputError(
        tr("There is no camera, video or folder {place!r}. Check the list (`station cameras`).", place=place)
    )


def serves(choice: CameraChoice, role: str) -> bool:
    """A scanner is for faces or for irises. Any other camera may be for either."""
    return choice.kind != SCANNER or choice.place.startswith(SCANNER_PREFIX + role)


def stand_in(path: Path) -> CameraChoice:
    return CameraChoice(FOLDER if path.is_dir() else VIDEO, str(path), path.name, mirrored=False)
