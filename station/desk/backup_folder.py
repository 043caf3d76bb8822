"""A folder of scheduled backups. Only files whose names carry its random mark are the station's to touch."""

import logging
import re
import secrets
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from station.errors import DamageError, GalleryError
from station.gallery import backup
from station.gallery.gallery import Gallery
from station.gallery.keyring import key_file
from station.support import clock
from station.support.files import private_file
from station.support.language import tr

_MARK_BYTES = 4
# The key file, and what a killed run leaves beside a backup.
_COMPANIONS = r"(\.keys(\.new)?)?(\.part)?(-journal)?"


@dataclass(frozen=True)
class BackupFolder:
    path: Path
    mark: str

    @classmethod
    def marked(cls, path: Path) -> Self:
        folder = cls(path, secrets.token_hex(_MARK_BYTES))
        with private_file(folder._sign, "w", encoding="utf-8") as file:
            file.write(tr("The station knows its backup folder by this file. Leave it here.") + "\n")
        return folder

    @property
    def _sign(self) -> Path:
        return self.path / f"station-{self.mark}.txt"

    @property
    def present(self) -> bool:
        """The folder alone does not tell: a drive that is unplugged may leave an empty one."""
        try:
            return self._sign.is_file()
        except OSError:
            return False

    def absence(self) -> GalleryError:
        message = tr(
            "The backup folder {path} is not there. Connect its drive, or have an administrator choose a folder.",
            path=self.path,
        )
        return GalleryError(message, "backup_folder_away")

    def backups(self) -> list[Path]:
        """The oldest first."""
        return [file for file, owner in self._files() if file == owner and file.stat().st_size]

    def add(self, gallery: Gallery, keep: int) -> Path:
        """Older ones go only once the new one is written and checked."""
        path = self.path / f"station-{clock.now():%Y%m%d-%H%M%S}Z-{self.mark}.db"
        backup.back_up(gallery, path)
        older = [one for one in reversed(self.backups()) if one != path]
        self._keep_only([path, *older[: keep - 1]])
        return path

    def redo_erasures(self, gallery: Gallery) -> None:
        """Each backup gets today's key file, which this account can open, and loses whoever that lists as erased."""
        whole, keyring = [], gallery.keyring
        for path in self.backups():
            keyring.write(key_file(path), gallery.session.secrets)
            try:
                with closing(Gallery(replace(gallery.session, path=path))) as copy:
                    # Opening has done this, unless it finished a change of the key file that was cut short.
                    if left := set(keyring.erased) - copy.people.erased():
                        copy.erase(sorted(left))
                whole.append(path)
            except DamageError:
                logging.getLogger("station").warning(
                    tr("The backup {path} was damaged, and is deleted, as nobody could be erased from it.", path=path)
                )
        self._keep_only(whole)

    def _keep_only(self, backups: list[Path]) -> None:
        for file, owner in self._files():
            if owner not in backups:
                file.unlink(missing_ok=True)

    def _files(self) -> list[tuple[Path, Path]]:
        """Each with the backup that it belongs to."""
        name = re.compile(rf"(station-\d{{8}}-\d{{6}}Z-{self.mark}\.db){_COMPANIONS}")
        found = ((file, name.fullmatch(file.name)) for file in sorted(self.path.iterdir()))
        return [(file, self.path / match[1]) for file, match in found if match]
