"""Backups on a schedule: an administrator sets it, and any account keeps to it."""

from pathlib import Path

from station.desk import pins
from station.desk.backup_folder import BackupFolder
from station.desk.backup_schedule import PIN, BackupSchedule, BackupState, folders
from station.domain.accounts import Permission
from station.errors import InputError
from station.support.arguments import as_path, of_type
from station.support.language import tr

HOURS, KEPT = (1, 720), (1, 365)


class Backups:
    def __init__(self, schedule: BackupSchedule) -> None:
        self._gallery, self._schedule = schedule.gallery, schedule

    def state(self) -> BackupState:
        self._gallery.require(Permission.VIEW)
        return self._schedule.state()

    def run_due(self) -> Path | None:
        """Carry erasures into earlier backups, and make one if it is due. Returns that one."""
        self._gallery.require(Permission.VIEW)
        return self._schedule.run()

    def schedule(self, folder: Path | str, hours: int | None = None, keep: int | None = None) -> None:
        """What is not given stays as it is. Backups in an earlier folder stay, and erasure still reaches them."""
        self._gallery.require(Permission.BACK_UP)
        state = self._schedule.state()
        hours, keep = state.hours if hours is None else hours, state.keep if keep is None else keep
        for what, amount, (least, most) in ((tr("The hours"), hours, HOURS), (tr("The number to keep"), keep, KEPT)):
            if not least <= of_type(amount, int, what) <= most:
                raise InputError(tr("{what} must be from {least:g} to {most:g}.", what=what, least=least, most=most))
        if folder == "":
            raise InputError(tr("Choose a folder for the backups."))
        if not (path := as_path(folder)).is_dir():
            raise InputError(tr("There is no folder {path}. Make it, or connect its drive.", path=path))
        # A drive may have come back under another name.
        here = (BackupFolder(path, mark) for mark in folders(self._schedule.record()))
        chosen = next((one for one in here if one.present), None) or BackupFolder.marked(path)
        with pins.changing(self._gallery, PIN) as record:
            fresh = {"erased": len(self._gallery.keyring.erased)}
            record.setdefault("folders", {}).setdefault(chosen.mark, fresh)["path"] = str(path)
            record.update(self._schedule.home(), failure="", failed_at="")
            record["plan"] = {"mark": chosen.mark, "hours": hours, "keep": keep}
            self._gallery.record("schedule backups", detail=f"every {hours} h in {path}, keeping {keep}")

    def stop(self) -> None:
        """The backups so far stay, and erasure goes on reaching them."""
        self._gallery.require(Permission.BACK_UP)
        with pins.changing(self._gallery, PIN) as record:
            if record.pop("plan", None):
                record["failure"] = ""
                self._gallery.record("stop backups")

    def forget_missing(self) -> list[Path]:
        """Give up on the earlier folders that are not there, such as a drive that was destroyed. Returns them."""
        self._gallery.require(Permission.BACK_UP)
        missing = [folder for folder in folders(self._schedule.record()).values() if not folder.present]
        with pins.changing(self._gallery, PIN) as record:
            missing = [folder for folder in missing if folder.mark != record.get("plan", {}).get("mark")]
            for folder in missing:
                record["folders"].pop(folder.mark, None)
                record["failure"] = ""
                self._gallery.record("forget backups", detail=str(folder.path))
        return [folder.path for folder in missing]
