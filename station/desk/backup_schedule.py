"""Making the backup that is due, and carrying erasures into earlier ones.

It needs no permission, as an administrator chose the folder, and a backup opens only to who can open the gallery.
"""

import logging
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from station.desk import pins
from station.desk.backup_folder import BackupFolder
from station.errors import GalleryError, StationError
from station.gallery.gallery import Gallery
from station.support import clock
from station.support.language import tr

PIN = "backups"
_USUAL_HOURS, _USUAL_KEPT = 24, 7
_HOUR_SECONDS = 3600
# A backup counts as due this much early, or a daily task that starts a moment sooner than yesterday would skip a day.
_EARLY_SECONDS = 600
_OVERDUE_SECONDS = 3600
_RETRY_SECONDS = 300
# After this long, a program that began the work is taken to have been killed.
_LEASE_SECONDS = 900
_REMIND_SECONDS = 3600


@dataclass(frozen=True)
class BackupState:
    """`folder` is None without a schedule. `last` is the stamp of the last backup, scheduled or not, or empty.

    `owed` are the folders whose backups may still hold somebody who was erased.
    """

    folder: Path | None
    hours: int
    keep: int
    last: str
    overdue: bool
    failure: str
    owed: tuple[Path, ...]

    @property
    def summary(self) -> str:
        last, plan = tr("No backup has been made yet."), tr("None is scheduled.")
        if self.last:
            hours = int(clock.seconds_since(self.last) // _HOUR_SECONDS)
            last = tr("Last backup: {time}, {hours} h ago.", time=clock.local(self.last), hours=hours)
        if self.folder:
            plan = tr("One is made every {hours} h in {folder}, and the last {keep} are kept.", **vars(self))
        return f"{last} {plan}"

    @property
    def trouble(self) -> str:
        owed = (tr("Erased people may still be in the backups in {folder}.", folder=one) for one in self.owed)
        return " ".join(filter(None, [tr("A backup is overdue.") * self.overdue, *owed, self.failure]))


class BackupSchedule:
    """Its record has the `plan`, and `folders` by mark, each with how many erasures its backups have had."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._warned = "", ""

    def record(self) -> dict[str, Any]:
        return pins.read(self.gallery, PIN)

    def home(self) -> dict[str, str]:
        return {"gallery": pins.place_of(self.gallery), "computer": platform.node()}

    def state(self) -> BackupState:
        record = self.record()
        plan, owed = record.get("plan", {}), tuple(folder.path for folder in self.owed(record))
        folder = folders(record)[plan["mark"]].path if plan else None
        hours, keep, failure = plan.get("hours", _USUAL_HOURS), plan.get("keep", _USUAL_KEPT), record.get("failure", "")
        return BackupState(folder, hours, keep, *self.age(), failure, owed)

    def age(self) -> tuple[str, bool]:
        """The last backup's stamp, and whether a scheduled one is overdue."""
        record = self.record()
        return record.get("last", ""), _is_due(record, _OVERDUE_SECONDS)

    def note_backup(self) -> None:
        with pins.changing(self.gallery, PIN) as record:
            record["last"] = clock.stamp()

    def owed(self, record: dict[str, Any]) -> list[BackupFolder]:
        erased = len(self.gallery.keyring.erased)
        return [folder for mark, folder in folders(record).items() if record["folders"][mark]["erased"] != erased]

    def pass_on_erasures(self) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
        """Returns the folders whose backups now hold nobody who was erased, and those that are still owed that."""
        self.keep_up(back_up=False)
        owed = self.owed(record := self.record())
        cleared = (folder for folder in folders(record).values() if folder not in owed)
        return tuple(folder.path for folder in cleared), tuple(folder.path for folder in owed)

    def keep_up(self, back_up: bool = True) -> None:
        """As `run`, but a failure is a warning, which is not repeated within the hour."""
        record = self.record()
        if back_up and pins.within(record.get("failed_at"), _RETRY_SECONDS):
            return
        try:
            self.run(back_up)
        except StationError as error:
            message, warned_at = self._warned
            is_news = str(error) != message or not pins.within(warned_at, _REMIND_SECONDS)
            if is_news and record.get("computer") == platform.node():
                self._warned = str(error), clock.stamp()
                logging.getLogger("station").warning(tr("Backups: {cause}", cause=error))

    def run(self, back_up: bool = True) -> Path | None:
        """Returns the new backup, if one was due. It does all that it can before it raises for what it could not."""
        record = self.record()
        if not (wanted := self._wanted(record, back_up)):
            return None
        if record["gallery"] != self.home()["gallery"]:
            raise GalleryError(
                tr("The schedule was set while this gallery was elsewhere. Have an administrator save it again.")
            )
        made, errors = None, list[StationError](folder.absence() for folder in wanted if not folder.present)
        if len(errors) < len(wanted):
            with self._lease() as held:
                if not held:
                    return None
                made = self._work(back_up, errors)
        # Other computers that share the gallery are not expected to see the folder.
        if record["computer"] == platform.node() or len(errors) < len(wanted):
            with suppress(GalleryError), pins.changing(self.gallery, PIN) as record:
                record["failure"] = str(errors[0]) if errors else ""
        if errors:
            raise errors[0]
        return made

    def _wanted(self, record: dict[str, Any], back_up: bool) -> list[BackupFolder]:
        due = [folders(record)[record["plan"]["mark"]]] if back_up and _is_due(record) else []
        return list(dict.fromkeys(due + self.owed(record)))

    def _work(self, back_up: bool, errors: list[StationError]) -> Path | None:
        made, record = None, self.record()
        for folder in self.owed(record):
            if folder.present:
                with self._noting(folder, errors):
                    # Counted first, so that an erasure meanwhile stays owed.
                    erased = len(self.gallery.keyring.erased)
                    folder.redo_erasures(self.gallery)
                    with pins.changing(self.gallery, PIN) as now:
                        now["folders"].get(folder.mark, {})["erased"] = erased
                        self.gallery.record("erase from backups", detail=str(folder.path))
        if back_up and _is_due(record) and (folder := folders(record)[record["plan"]["mark"]]).present:
            with self._noting(folder, errors):
                began = clock.stamp()
                made = folder.add(self.gallery, record["plan"]["keep"])
                with pins.changing(self.gallery, PIN) as now:
                    now["last"] = now["folders"].get(folder.mark, {})["made_at"] = began
        return made

    @contextmanager
    def _noting(self, folder: BackupFolder, errors: list[StationError]) -> Iterator[None]:
        try:
            yield
        except (StationError, OSError) as error:
            if isinstance(error, OSError):
                message = tr("Cannot use {path}: {cause}. Check its drive.", path=folder.path, cause=error.strerror)
                errors.insert(0, GalleryError(message))
            else:
                errors.insert(0, error)
            with suppress(GalleryError), pins.changing(self.gallery, PIN) as record:
                record["failed_at"] = clock.stamp()

    @contextmanager
    def _lease(self) -> Iterator[bool]:
        """Whether the work is this program's, and not in another's hands."""
        with pins.changing(self.gallery, PIN) as record:
            if held := not pins.within(record.get("leased_at"), _LEASE_SECONDS):
                record.update(leased_at=clock.stamp(), failed_at="")
        try:
            yield held
        finally:
            if held:
                with pins.changing(self.gallery, PIN) as record:
                    record["leased_at"] = ""


def folders(record: dict[str, Any]) -> dict[str, BackupFolder]:
    """The schedule's, and those that it had before."""
    return {mark: BackupFolder(Path(one["path"]), mark) for mark, one in record.get("folders", {}).items()}


def _is_due(record: dict[str, Any], slack_seconds: int = -_EARLY_SECONDS) -> bool:
    if not (plan := record.get("plan")):
        return False
    made_at = record["folders"][plan["mark"]].get("made_at")
    return not pins.within(made_at, plan["hours"] * _HOUR_SECONDS + slack_seconds)
