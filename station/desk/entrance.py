"""What can be done before a gallery is open: finding, making, recovering and restoring one."""

from dataclasses import replace
from pathlib import Path

from station.capture.preferences import Preferences
from station.desk import pinning
from station.desk.engine import Engines
from station.domain.names import clean_desk
from station.domain.packs import check_pack
from station.domain.settings import USUAL_ATTEMPT_DAYS, Settings
from station.domain.site import FIRST_DESK
from station.gallery import backup, sign_in
from station.gallery.keyring import check_passphrase
from station.gallery.sign_in import Session
from station.gallery.sqlite.database import exists
from station.runtime.model_files import ModelFiles
from station.support.arguments import as_path
from station.support.progress import Progress, silent

# The preference that holds this desk's name.
DESK_NAME = "desk"
Place = Path | str | None
Models = Path | str | Engines | None


def engines_of(models: Models) -> Engines:
    return models if isinstance(models, Engines) else Engines(models)


class Entrance:
    """The way into one gallery, for shells that ask for a passphrase only once they know that it is needed."""

    def __init__(self, gallery: Place = None, desk: str | None = None) -> None:
        """`desk` is this desk's name, if not the one that this computer keeps."""
        self.path = sign_in.located(gallery)
        self.desk = clean_desk(Preferences().get(DESK_NAME, FIRST_DESK) if desk is None else desk)

    @property
    def exists(self) -> bool:
        return exists(self.path)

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
