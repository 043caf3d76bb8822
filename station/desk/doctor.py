"""Checks of everything that the station depends on."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from station.capture.devices import list_devices, require_backend
from station.desk import pinning
from station.desk.api import Desk
from station.desk.engine import Engines
from station.domain.accounts import Permission
from station.domain.packs import PACKS
from station.errors import GalleryError, StationError
from station.gallery.keyring import key_file
from station.gallery.postgres.store import PostgresStore
from station.runtime.hardware import device

OK, NOTE, FAULT = "ok", "note", "fault"
# In a process of its own, because Qt ends the one in which its platform plugin fails.
_QT_TRIAL = """
from station.gui.launch import application, has_display
print(application(*([] if has_display() else ["-platform", "offscreen"])).platformName())
"""


@dataclass(frozen=True)
class Check:
    """A note is for something that the station can do without."""

    subject: str
    state: str
    finding: str


def examine(engines: Engines, open_desk: Callable[[], Desk] | None) -> Iterator[Check]:
    checks: dict[str, Callable[[], tuple[str, str]]] = {
        "models": lambda: _models(engines),
        "device": _device,
        "cameras": _cameras,
        "Qt": _qt,
        "gallery": lambda: _gallery(open_desk),
    }
    for subject, check in checks.items():
        try:
            yield Check(subject, *check())
        except StationError as error:
            yield Check(subject, FAULT, str(error))


def _models(engines: Engines) -> tuple[str, str]:
    ready = [pack for pack in PACKS if engines.files.at_hand(pack)]
    for pack in ready:
        engines[pack].load()
    if "opencv" in ready:
        return OK, "Both face packs and the iris networks load."
    return NOTE, "The builtin pack and the iris networks load. `station models use opencv` fetches the better pack."


def _device() -> tuple[str, str]:

    return NOTE if device().failure else OK, str(device())


def _cameras() -> tuple[str, str]:
    require_backend()
    names = [device.name for device in list_devices()]
    return (OK, ", ".join(names)) if names else (NOTE, "None was found. Files work without one.")


def _qt() -> tuple[str, str]:
    trial = subprocess.run([sys.executable, "-c", _QT_TRIAL], capture_output=True, text=True, check=False)
    if trial.returncode:
        return FAULT, (trial.stderr.strip().splitlines() or ["Qt does not start."])[-1].removeprefix("station: ")
    platform = trial.stdout.strip()
    return (NOTE, "Qt loads, but there is no display.") if platform == "offscreen" else (OK, f"Qt runs on {platform}.")


def _gallery(open_desk: Callable[[], Desk] | None) -> tuple[str, str]:
    if open_desk is None:
        return NOTE, "There is none yet. `station init` makes one."
    with open_desk() as desk:
        gallery = desk.gallery
        gallery.store.check()
        pinning.require(gallery, desk.engine)
        desk.engine.load()
        for path in (gallery.path, key_file(gallery.path)) if isinstance(gallery.path, Path) else ():
            if sys.platform != "win32" and path.stat().st_mode & 0o077:
                raise GalleryError(f"Other users have access to {path}. Run: chmod 600 {path}")
        part, cautions = ("row", gallery.store.cautions()) if isinstance(gallery.store, PostgresStore) else ("page", [])
        found = [f"Every {part} is intact. People: {gallery.people.count():,}."]
        if desk.account.may(Permission.AUDIT):
            found.append(f"The audit log is whole: {desk.admin.check_audit():,} entries.")
        if approved := desk.scanners.approved():
            found.append(f"Approved scanners: {len(approved)}.")
        if expired := desk.count_people(expired=True):
            found.append(f"Consent has expired for {expired:,}; see `station list --expired`.")
        if needing := desk.count_people(needing_samples=True):
            found.append(f"New samples are needed for {needing:,}; see `station list --needing-samples`.")
        return NOTE if expired or needing or cautions else OK, " ".join([*found, *cautions])
