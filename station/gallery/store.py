"""A gallery that is open to one account: creating it, signing in, and what an account may do."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import platformdirs

from station.domain.people import Consent, Person, check_visible, clean_account
from station.domain.settings import Settings
from station.errors import AccessError, DamageError, GalleryError
from station.gallery import key_changes
from station.gallery.attempts import Attempts
from station.gallery.audit import Audit
from station.gallery.crypto import Secrets, new_recovery_key
from station.gallery.database import Database, Row, exists
from station.gallery.keyring import Account, Keyring, KeySlot, Role, key_file, unlock
from station.gallery.people import People
from station.gallery.pin import Pin
from station.support import clock
from station.support.arguments import as_path
from station.support.language import tr

FIRST_ACCOUNT = "admin"


@dataclass(frozen=True)
class Session:
    """A sign-in. It ends when its slot leaves the key file: with the account, or with the passphrase."""

    path: Path
    secrets: Secrets
    slot: KeySlot

    def require_administrator(self) -> None:
        if not self.secrets.audit:
            raise AccessError(tr("Only an administrator may do this. Sign in as one."))


class Gallery:
    """Use each instance from one thread. Another thread opens its own from the same `session`."""

    def __init__(self, session: Session) -> None:
        self.session, self.path = session, session.path
        self._keyring: tuple[object, Keyring] | None = None
        require(self.path)
        self.db = Database(self.path, session.secrets)
        self.people, self.attempts, self.audit = People(self.db), Attempts(self.db), Audit(self.db)
        try:
            if not self.db.version:
                raise _absent(self.path)
            self.db.migrate()
            key_changes.tidy(self.db)
            _ = self.account
            self.catch_up()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.db.close()

    @property
    def settings(self) -> Settings:
        return Settings.read(self.db)

    @property
    def keyring(self) -> Keyring:
        """As the key file is now, whoever changed it."""
        path = key_file(self.path)
        state = path.exists() and ((found := path.stat()).st_ino, found.st_mtime_ns, found.st_size)
        if key_changes.staged_file(self.path).exists():
            self._keyring = None
            return key_changes.current(self.db, self.session.secrets)
        if self._keyring is None or self._keyring[0] != state:
            self._keyring = state, Keyring.read(path, self.session.secrets)
        return self._keyring[1]

    @contextmanager
    def changing_keyring(self) -> Iterator[Keyring]:
        """The change is part of the gallery's transaction."""
        with self.db.transaction():
            keyring = key_changes.current(self.db, self.session.secrets)
            yield keyring
            self._keyring = None
            key_changes.stage(self.db, self.session.secrets, keyring)

    @property
    def account(self) -> Account:
        for account, slot in self.keyring.slots.items():
            if slot == self.session.slot:
                return account
        raise AccessError(tr("This account was removed, or its passphrase was changed. Sign in again."))

    def require_administrator(self) -> None:
        _ = self.account
        self.session.require_administrator()

    def record(self, action: str, person: int | None = None, detail: str = "", note: str = "") -> None:
        """Add to the audit log. Every change does, in its own transaction, so none outlives its account."""
        self.audit.add(self.account.name, action, person, detail, note)

    def log_attempt(self, kind: str, person: Person | None, decision: str, details: Row) -> None:
        person_key = person.key if person else None
        own = {"account": self.account.name, "kind": kind, "person": person_key, "decision": decision}
        with self.db.transaction():
            self.record(kind, person_key, decision)
            self.attempts.add({"source": "", "traits": "", "tries": 0, **own, **details})

    def set_consent(self, person: Person, consent: Consent) -> None:
        with self.db.transaction():
            self.people.set_consent(person.key, consent)
            self.record("consent", person.key, f"text {consent.version} at {consent.at}, until {consent.until}")
            if consent.until < person.consent.until or person.key in self.keyring.consents:
                with self.changing_keyring() as keyring:
                    keyring.consents[person.key] = consent.until

    def erase(self, keys: Sequence[int], detail: str = "") -> None:
        with self.db.rewriting("people", "notes"), self.changing_keyring() as keyring:
            for person in keys:
                if self.db.value("SELECT 1 FROM people WHERE key = ?", person):
                    self.record("erase", person, detail)
                for table in ("samples", "templates", "attempts", "waits"):
                    self.db.run(f"DELETE FROM {table} WHERE person = ?", person)
                self.db.run("DELETE FROM people WHERE key = ?", person)
                self.db.run("INSERT OR IGNORE INTO erased VALUES (?)", person)
                keyring.consents.pop(person, None)
            self.db.run("DELETE FROM notes WHERE person IN erased")
            keyring.erased = sorted({*keyring.erased, *self.erased})

    @property
    def erased(self) -> set[int]:
        return erased_in(self.db)

    def catch_up(self) -> None:
        """Redo what the key file knows of and the gallery does not, as when an older copy was put back."""
        if pending := set(self.keyring.erased) - self.erased:
            self.erase(sorted(pending), "listed as erased in the key file")
        if self._overlong_consents() or self._changed_settings():
            with self.db.transaction():
                for person, until in self._overlong_consents():
                    self.people.set_consent(person.key, replace(person.consent, until=until, fixed=True))
                    self.record("consent", person.key, f"until {until}, as in the key file")
                for name, value in self._changed_settings().items():
                    replace(self.settings, **{name: value}).write(self.db)
                    self.record("change setting", detail=f"{name} = {value}, as in the key file")

    def _overlong_consents(self) -> list[tuple[Person, str]]:
        listed = ((self.people.by_key(key), until) for key, until in self.keyring.consents.items())
        return [(person, until) for person, until in listed if person and person.consent.until > until]

    def _changed_settings(self) -> dict[str, Any]:
        held = self.settings.strictness
        return {name: value for name, value in self.keyring.settings.items() if value != held[name]}


def erased_in(db: Database) -> set[int]:
    return {person for (person,) in db.run("SELECT person FROM erased")}


def located(gallery: Path | str | None) -> Path:
    return as_path(default_gallery() if gallery is None or gallery == "" else gallery)


def default_gallery() -> Path:
    return platformdirs.user_data_path("station", appauthor=False) / "gallery.db"


def require(path: Path) -> None:
    if not exists(path):
        raise _absent(path)


def require_none(path: Path) -> None:
    if exists(path):
        raise GalleryError(tr("{path} exists already. Use it as it is, or name a new file.", path=path))


def sign_in(path: Path, account: str | None, passphrase: str) -> Session:
    """With no account named, it is the first administrator's."""
    require(path)
    if (staged := key_changes.staged_file(path)).exists():
        # A change of the key file was cut short. Any passphrase of either file serves to settle it.
        for keys in (key_file(path), staged):
            with suppress(AccessError, GalleryError):
                with closing(Database(path, unlock(keys, account, passphrase)[0])) as db:
                    key_changes.tidy(db)
                break
    return Session(path, *unlock(key_file(path), account, passphrase))


def create(path: Path, account: str | None, passphrase: str, settings: Settings, models: Pin) -> tuple[Session, str]:
    """A new gallery's first session, and its recovery key, which is stored nowhere."""
    require_none(path)
    recovery_key, first = new_recovery_key(), Account(clean_account(account or FIRST_ACCOUNT), Role.ADMINISTRATOR)
    check_visible(first.name)
    secrets = Secrets.from_recovery_key(recovery_key)
    slot = KeySlot.made(first, passphrase, secrets)
    with closing(Database(path, secrets)) as db, db.transaction():
        db.migrate()
        settings.write(db)
        models.write(db)
        audit = Audit(db)
        audit.start(secrets.audit)
        audit.add(first.name, "create gallery")
        # A key file without its gallery may be the only way into one that was moved.
        set_aside(key_file(path))
        Keyring({first: slot}, []).write(key_file(path), secrets)
    return Session(path, secrets, slot), recovery_key


def recover(path: Path, recovery_key: str, account: str | None, passphrase: str) -> Session:
    """Give an administrator, old or new, this passphrase. A key file that is lost or damaged is made anew."""
    require(path)
    secrets = Secrets.from_recovery_key(recovery_key)
    try:
        db = Database(path, secrets)
    except DamageError:
        raise AccessError(
            tr(
                "The recovery key does not open {path}. Check each group. If it is right, the gallery is damaged: "
                "run `station restore` with a backup.",
                path=path,
            )
        ) from None
    with closing(db), db.transaction():
        db.migrate()
        try:
            keyring, lost = key_changes.current(db, secrets), False
        except DamageError:
            keyring, lost = Keyring({}, sorted(erased_in(db))), True
        name = clean_account(account or next((one.name for one in keyring.slots), FIRST_ACCOUNT))
        if not keyring.named(name):
            check_visible(name)
        administrator = Account((keyring.named(name) or Account(name, Role.OPERATOR)).name, Role.ADMINISTRATOR)
        keyring.slots.pop(Account(administrator.name, Role.OPERATOR), None)
        keyring.slots[administrator] = slot = KeySlot.made(administrator, passphrase, secrets)
        Audit(db).add(administrator.name, "use recovery key")
        if lost:
            set_aside(key_file(path))
        key_changes.stage(db, secrets, keyring)
    return Session(path, secrets, slot)


def set_aside(path: Path) -> Path | None:
    """Rename a file, if there is one, out of the way."""
    return path.rename(f"{path}.old-{clock.now():%Y%m%d-%H%M%S-%f}") if path.exists() else None


def former_keyrings(gallery: Path, secrets: Secrets) -> list[Keyring]:
    """The key files with these secrets that were set aside at a gallery's place, the latest first."""
    found = []
    for path in sorted(gallery.parent.glob(f"{glob.escape(key_file(gallery).name)}.old-*"), reverse=True):
        with suppress(GalleryError):
            found.append(Keyring.read(path, secrets))
    return found


def _absent(path: Path) -> GalleryError:
    if key_file(path).exists():
        return GalleryError(
            tr(
                "The gallery {path} is gone, but its key file is there. Put the gallery back, or run "
                "`station restore` with a backup.",
                path=path,
            )
        )
    return GalleryError(tr("There is no gallery at {path}. Run `station init`, or name one with --gallery.", path=path))
