"""What can be done before a gallery is open: finding, making, recovering and restoring one."""

import platform
import secrets
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from station.capture.preferences import Preferences
from station.desk import pinning
from station.desk.engine import Engines
from station.domain.accounts import Permission
from station.domain.names import clean_desk
from station.domain.packs import check_pack
from station.domain.settings import USUAL_ATTEMPT_DAYS, Settings
from station.domain.site import FIRST_DESK
from station.errors import InputError
from station.gallery import backup, moving, sign_in
from station.gallery.gallery import Gallery
from station.gallery.keyring import check_passphrase
from station.gallery.postgres.address import ServerAddress
from station.gallery.sign_in import Location, Session
from station.runtime.model_files import ModelFiles
from station.support.arguments import as_path, of_type
from station.support.language import tr
from station.support.progress import Progress, silent

# The preference that holds this desk's name.
DESK_NAME = "desk"
# Those that hold the shared gallery which this computer has joined, and its name there until it is given one.
_JOINED, _MADE_UP_NAME = "shared gallery", "made-up desk name"
_HOST_LETTERS = 40
Place = Location | str | None
Models = Path | str | Engines | None


def engines_of(models: Models) -> Engines:
    return models if isinstance(models, Engines) else Engines(models)


class Entrance:
    """The way into one gallery, for shells that ask for a passphrase only once they know that it is needed."""

    def __init__(self, gallery: Place = None, desk: str | None = None) -> None:
        """With no `gallery` it is the one that this computer has joined, or else its own.

        `desk` is this desk's name, if not the one that this computer keeps.
        """
        self.path = sign_in.located(Preferences().get(_JOINED) if gallery is None or gallery == "" else gallery)
        name = Preferences().get(DESK_NAME) if desk is None else desk
        self.given_name = None if name is None else clean_desk(name)

    @classmethod
    def at_server(cls, url: str, desk: str | None = None) -> Entrance:
        """For text that must be a URL, and is not to be taken for a file's name."""
        return cls(_address(url), desk)

    @classmethod
    def leave_server(cls) -> Entrance:
        """From now on this computer uses its own gallery again."""
        Preferences().set(_JOINED, None)
        return cls()

    @property
    def shared(self) -> bool:
        return isinstance(self.path, ServerAddress)

    @cached_property
    def desk(self) -> str:
        """Each name has its own doors, so on a shared gallery no two computers may come by the same one unasked."""
        if self.given_name or not self.shared:
            return self.given_name or FIRST_DESK
        if not (name := Preferences().get(_MADE_UP_NAME)):
            name = f"{platform.node()[:_HOST_LETTERS]} {secrets.token_hex(3)}"
            Preferences().set(_MADE_UP_NAME, name)
        return clean_desk(name)

    def keep(self) -> None:
        """From now on this computer uses this shared gallery, as this desk, unless it is told otherwise."""
        assert self.shared
        Preferences().set(DESK_NAME, self.desk)
        Preferences().set(_JOINED, str(self.path))

    @property
    def exists(self) -> bool:
        """For a shared gallery this asks the server."""
        return sign_in.exists(self.path)

    def require(self) -> None:
        sign_in.require(self.path)

    def require_none(self) -> None:
        sign_in.require_none(self.path)

    def sign_in(self, account: str | None, passphrase: str) -> Session:
        return replace(sign_in.sign_in(self.path, account, passphrase), desk=self.desk)

    def create(
        self, account: str | None, passphrase: str, files: ModelFiles, pack: str | None, progress: Progress
    ) -> tuple[Session, str]:
        """The first session, and the recovery key."""
        self.require_none()
        check_passphrase(passphrase)
        check_pack(pack := files.default_pack(progress) if pack is None else pack)
        files.fetch(pack, progress)
        pin = pinning.pin_of(files, pack, files.fingerprint(pack))
        settings = Settings(pack, attempt_days=USUAL_ATTEMPT_DAYS)
        session, recovery_key = sign_in.create(self.path, account, passphrase, settings, pin)
        return replace(session, desk=self.desk), recovery_key

    def recover(self, recovery_key: str, account: str | None, passphrase: str) -> Session:
        return replace(sign_in.recover(self.path, recovery_key, account, passphrase), desk=self.desk)

    def restore(
        self,
        source: Path,
        account: str | None,
        passphrase: str,
        backup_passphrase: str | None = None,
        progress: Progress = silent,
    ) -> backup.Restored:
        return backup.restore(self.path, as_path(source), account, passphrase, backup_passphrase, progress)


def move(gallery: Gallery, url: str, progress: Progress = silent) -> int:
    """Copy a gallery file whole to an empty database, check the copy, and close the file. Returns how many people.

    This computer's desk keeps its name, and with it its doors. If the file was its default gallery, the server now is.
    """
    gallery.require(Permission.BACK_UP)
    was_default = gallery.path == Entrance().path
    people = moving.move(gallery, address := _address(url), progress)
    if was_default:
        Entrance(address, gallery.desk).keep()
    elif not Entrance(address).given_name:
        Preferences().set(DESK_NAME, gallery.desk)
    return people


def _address(url: str) -> ServerAddress:
    if not of_type(url, str, tr("The URL")).strip():
        raise InputError(tr("The URL is empty. Write it as postgresql://USER@HOST/DATABASE."))
    return ServerAddress(url.strip())
