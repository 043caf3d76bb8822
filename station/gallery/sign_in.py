"""Finding a gallery, creating it, and signing in with a passphrase or the recovery key."""

import glob
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from station.domain.accounts import FIRST_ACCOUNT, Account, Permission, Role
from station.domain.names import check_visible, clean_account
from station.domain.settings import Settings
from station.domain.site import FIRST_DESK
from station.errors import AccessError, DamageError, GalleryError
from station.gallery.audit import AuditLog
from station.gallery.crypto import Secrets, new_recovery_key
from station.gallery.keyring import Keyring, KeySlot, key_file, unlock, unlock_packed
from station.gallery.pin import Pin
from station.gallery.postgres import schema
from station.gallery.postgres.address import ServerAddress, is_like_a_url
from station.gallery.postgres.store import PostgresStore
from station.gallery.sqlite import database, key_changes
from station.gallery.sqlite.store import SqliteStore
from station.gallery.store import Store
from station.support import clock
from station.support.arguments import as_path
from station.support.language import tr

# Where a gallery is: in a file, or on a server.
Location = Path | ServerAddress


@dataclass(frozen=True)
class Session:
    """A sign-in. It ends when its slot leaves the key file: with the account, or with the passphrase.

    `desk` is the name of the desk at which it was made.
    """

    path: Location
    secrets: Secrets
    slot: KeySlot
    desk: str = FIRST_DESK

    @property
    def shared(self) -> bool:
        return isinstance(self.path, ServerAddress)

    def require_administrator(self) -> None:
        """For a gallery that cannot be opened, whose accounts are therefore unknown."""
        Account("", Role.ADMINISTRATOR if self.secrets.audit else Role.OPERATOR).require(Permission.BACK_UP)

    def open_store(self) -> Store:
        """In today's format."""
        if isinstance(self.path, ServerAddress):
            return PostgresStore(self.path, self.secrets)
        require(self.path)
        with ExitStack() as on_failure:
            store = on_failure.enter_context(closing(SqliteStore(self.path, self.secrets)))
            if not store.db.version:
                raise _absent(self.path)
            store.db.migrate()
            key_changes.tidy(store.db)
            on_failure.pop_all()
        return store


def located(gallery: Location | str | None) -> Location:
    if isinstance(gallery, ServerAddress) or is_like_a_url(gallery):
        return ServerAddress(str(gallery).strip())
    return as_path(default_gallery() if gallery is None or gallery == "" else gallery)


def default_gallery() -> Path:
    return platformdirs.user_data_path("station", appauthor=False) / "gallery.db"


def exists(path: Location) -> bool:
    return schema.holds_gallery(path) if isinstance(path, ServerAddress) else database.exists(path)


def require(path: Location) -> None:
    if not exists(path):
        raise _absent(path)


def require_none(path: Location) -> None:
    if isinstance(path, ServerAddress):
        if exists(path):
            raise GalleryError(tr("{path} holds a gallery already. Use that, or name an empty database.", path=path))
    elif exists(path):
        raise GalleryError(tr("{path} exists already. Use it as it is, or name a new file.", path=path))


def sign_in(path: Location, account: str | None, passphrase: str) -> Session:
    """With no account named, it is the first administrator's."""
    if isinstance(path, ServerAddress):
        return Session(path, *unlock_packed(schema.packed_keyring(path), path, account, passphrase))
    require(path)
    if (staged := key_changes.staged_file(path)).exists():
        # A change of the key file was cut short. Any passphrase of either file serves to settle it.
        for keys in (key_file(path), staged):
            with suppress(AccessError, GalleryError):
                with closing(database.Database(path, unlock(keys, account, passphrase)[0])) as db:
                    key_changes.tidy(db)
                break
    return Session(path, *unlock(key_file(path), account, passphrase))


def create(
    path: Location, account: str | None, passphrase: str, settings: Settings, models: Pin
) -> tuple[Session, str]:
    """A new gallery's first session, and its recovery key, which is stored nowhere."""
    require_none(path)
    recovery_key, first = new_recovery_key(), Account(clean_account(account or FIRST_ACCOUNT), Role.ADMINISTRATOR)
    check_visible(first.name)
    secrets = Secrets.from_recovery_key(recovery_key)
    slot = KeySlot.made(first, passphrase, secrets)
    store = PostgresStore(path, secrets) if isinstance(path, ServerAddress) else SqliteStore(path, secrets)
    with closing(store), store.creating():
        store.set_settings(settings)
        models.write(store)
        AuditLog(store).start(secrets.audit, first.name)
        keyring = Keyring({first: slot}, [])
        if isinstance(path, ServerAddress):
            store.set_keyring(keyring)
        else:
            # A key file without its gallery may be the only way into one that was moved.
            set_aside(key_file(path))
            keyring.write(key_file(path), secrets)
    return Session(path, secrets, slot), recovery_key


def recover(path: Location, recovery_key: str, account: str | None, passphrase: str) -> Session:
    """Give an administrator, old or new, this passphrase. A key file that is lost or damaged is made anew."""
    require(path)
    secrets = Secrets.from_recovery_key(recovery_key)
    with closing(_recovered_store(path, secrets)) as store, store.transaction():
        store.db.migrate()
        try:
            keyring, lost = store.keyring(), False
        except DamageError:
            keyring, lost = Keyring({}, sorted(store.people.erased())), True
        name = clean_account(account or next((one.name for one in keyring.slots), FIRST_ACCOUNT))
        if not keyring.named(name):
            check_visible(name)
        administrator = Account((keyring.named(name) or Account(name, Role.OPERATOR)).name, Role.ADMINISTRATOR)
        keyring.slots.pop(Account(administrator.name, Role.OPERATOR), None)
        keyring.slots[administrator] = slot = KeySlot.made(administrator, passphrase, secrets)
        AuditLog(store).add(administrator.name, "use recovery key")
        if lost and isinstance(path, Path):
            set_aside(key_file(path))
        store.set_keyring(keyring)
    return Session(path, secrets, slot)


def _recovered_store(path: Location, secrets: Secrets) -> SqliteStore | PostgresStore:
    try:
        if isinstance(path, Path):
            return SqliteStore(path, secrets)
        (store := PostgresStore(path, secrets)).refresh()
        return store
    except DamageError:
        raise AccessError(
            tr(
                "The recovery key does not open {path}. Check each group. If it is right, the gallery is damaged: "
                "restore a backup (`station restore`).",
                path=path,
            )
        ) from None


def set_aside(path: Path) -> Path | None:
    """Rename a file, if there is one, out of the way."""
    return path.rename(f"{path}.old-{clock.now():%Y%m%d-%H%M%S-%f}") if path.exists() else None


def former_keyrings(gallery: Location, secrets: Secrets) -> list[Keyring]:
    """The key files with these secrets that were set aside at a gallery's place, the latest first."""
    if isinstance(gallery, ServerAddress):
        return []
    found = []
    for path in sorted(gallery.parent.glob(f"{glob.escape(key_file(gallery).name)}.old-*"), reverse=True):
        with suppress(GalleryError):
            found.append(Keyring.read(path, secrets))
    return found


def _absent(path: Location) -> GalleryError:
    if isinstance(path, ServerAddress):
        return schema.no_gallery(path)
    if key_file(path).exists():
        return GalleryError(
            tr(
                "The gallery {path} is gone, but its key file is there. Put the gallery back, or "
                "restore a backup (`station restore`).",
                path=path,
            )
        )
    return GalleryError(
        tr("There is no gallery at {path}. Set one up, or name another (`station init`, --gallery).", path=path)
    )
