"""Backing up and restoring. A backup is a gallery like any other, with its key file beside it."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from station.domain.people import Person
from station.domain.settings import Settings
from station.errors import DamageError, InputError
from station.gallery import sign_in
from station.gallery.catching_up import catch_up
from station.gallery.crypto import Secrets
from station.gallery.gallery import MOVED, Gallery
from station.gallery.keyring import Keyring, key_file, unlock
from station.gallery.postgres.address import ServerAddress
from station.gallery.postgres.upload import upload
from station.gallery.sign_in import Location, Session
from station.gallery.sqlite.database import Database, exists, explained_for
from station.gallery.sqlite.schema import FORMAT_VERSION
from station.gallery.sqlite.store import SqliteStore
from station.gallery.store import Store
from station.support.files import put_in_place
from station.support.language import tr
from station.support.progress import Progress, silent

# What a person who is in both takes from the backup. Consent and access are not among it: they may be narrower now.
_RESTORED = ("name", "samples", "unusable", "exceptions")


@dataclass(frozen=True)
class Restored:
    """How many people came from the backup, stayed erased, and were enrolled since and kept.

    `clashes` are ids left out because someone else has them now. `set_aside` is where a damaged gallery went.
    `cautions` say what may be less strict than before.
    """

    people: int
    erased: int
    kept: int = 0
    clashes: tuple[str, ...] = ()
    set_aside: Path | None = None
    cautions: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [tr("Restored: {people}. Left erased: {erased}. Enrolled since, and kept: {kept}.", **vars(self))]
        if self.clashes:
            lines.append(tr("Left out, as others have their ids now: {ids}.", ids=", ".join(self.clashes)))
        if self.set_aside:
            lines.append(
                tr("The damaged file is now {path}. Delete it when you no longer need it.", path=self.set_aside)
            )
        return " ".join([*lines, *self.cautions])


def back_up(gallery: Gallery, path: Path) -> int:
    """Write a backup and read it back. Returns the number of people in it.

    It gets its name last, so that whatever cuts it short leaves no backup without its keys.
    """
    sign_in.require_none(path)
    try:
        with _scratch(path) as unfinished, explained_for(path):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            sign_in.set_aside(key_file(path))
            gallery.keyring.write(key_file(path), gallery.session.secrets)
            gallery.store.copy_to(unfinished)
            # Once more, for what has changed meanwhile.
            gallery.keyring.write(key_file(path), gallery.session.secrets)
            put_in_place(unfinished, path)
        with closing(Gallery(replace(gallery.session, path=path))) as copy:
            count = copy.people.count()
        gallery.record("back up", detail=f"{count} people")
    except BaseException:
        for written in filter(Path.is_file, (path, key_file(path))):
            written.unlink()
        raise
    return count


@contextmanager
def _scratch(beside: Path) -> Iterator[Path]:
    """A name for a database, cleared of what a killed run left under it."""

    def clear() -> None:
        for ending in (".part", ".part-journal"):
            with suppress(OSError):
                beside.with_name(beside.name + ending).unlink()

    clear()
    try:
        yield beside.with_name(beside.name + ".part")
    finally:
        clear()


def restore(
    path: Location,
    backup: Path,
    account: str | None,
    passphrase: str,
    backup_passphrase: str | None = None,
    progress: Progress = silent,
) -> Restored:
    """Restore over a gallery that is whole, damaged or gone."""
    if isinstance(path, ServerAddress):
        return _restore_to_server(path, backup, account, passphrase, backup_passphrase or passphrase, progress)
    session, keys_damaged = None, None
    try:
        if exists(path):
            session = sign_in.sign_in(path, account, passphrase)
        elif key_file(path).exists():
            session = Session(path, *unlock(key_file(path), account, passphrase))
    except DamageError as error:
        keys_damaged = error
    if session:
        session.require_administrator()
    source = _sign_in(path, backup, session, account, backup_passphrase or passphrase)
    if session and _is_whole(path, session.secrets):
        with closing(Gallery(session)) as gallery:
            return _merge(gallery, backup, source, progress)
    # `recover` mends the key file of a gallery that is whole, and loses nothing.
    if keys_damaged and _is_whole(path, source.secrets):
        raise keys_damaged
    return _rebuild(path, backup, source, keep_keys=source is session)


def _restore_to_server(
    address: ServerAddress, backup: Path, account: str | None, passphrase: str, of_backup: str, progress: Progress
) -> Restored:
    """A damaged gallery is never replaced where it is, since other desks may be at work on it."""
    if sign_in.exists(address):
        (session := sign_in.sign_in(address, account, passphrase)).require_administrator()
        with closing(Gallery(session)) as gallery:
            gallery.store.check()
            return _merge(gallery, backup, _sign_in(address, backup, session, account, of_backup), progress)
    source = _sign_in(address, backup, None, account, of_backup)
    with _checked(backup, source) as stored, _migrated(stored, source.secrets, address) as old:
        held = old.people.count()
        upload(old, Keyring.read(key_file(backup), source.secrets), address, source.secrets, progress)
    return _reopened(replace(source, path=address), held, "database", knows_latest=False)


def restore_into(gallery: Gallery, backup: Path, progress: Progress = silent) -> Restored:
    """Restore one of this gallery's own backups."""
    return _merge(gallery, backup, _sign_in(gallery.path, backup, gallery.session, None, None), progress)


def _sign_in(path: Location, backup: Path, own: Session | None, account: str | None, passphrase: str | None) -> Session:
    """A gallery's keys open its own backups. Another gallery's backup takes one of its administrators."""
    if not exists(backup) or (isinstance(path, Path) and path.exists() and path.samefile(backup)):
        raise InputError(
            tr("{path} is not a backup. Choose one that the station wrote (`station backup`).", path=backup)
        )
    if own:
        with suppress(DamageError):
            Database(backup, own.secrets).close()
            return own
    if passphrase is None:
        raise InputError(
            tr(
                "{path} is damaged, or another gallery's. Restore that before signing in (`station restore`).",
                path=backup,
            )
        )
    source = sign_in.sign_in(backup, account, passphrase)
    source.require_administrator()
    return source


def _is_whole(path: Path, secrets: Secrets) -> bool:
    if not exists(path):
        return False
    try:
        with closing(Database(path, secrets)) as db:
            db.check()
            # Opening rolls an interrupted restore back to an empty file.
            return db.version > 0
    except DamageError:
        return False


@contextmanager
def _checked(backup: Path, source: Session) -> Iterator[SqliteStore]:
    with ExitStack() as stack:
        try:
            stored = stack.enter_context(closing(SqliteStore(backup, source.secrets)))
            stored.check()
        except DamageError:
            raise DamageError(tr("The backup {path} is damaged. Use another one.", path=backup)) from None
        yield stored


@contextmanager
def _migrated(stored: SqliteStore, secrets: Secrets, beside: Location) -> Iterator[SqliteStore]:
    """A backup of an older format is read through a copy, and stays as it is."""
    if stored.db.version == FORMAT_VERSION:
        yield stored
        return
    with ExitStack() as stack:
        if isinstance(beside, ServerAddress):
            beside = Path(stack.enter_context(TemporaryDirectory()), stored.path.name)
        stored.copy_to(scratch := stack.enter_context(_scratch(beside)))
        with closing(SqliteStore(scratch, secrets)) as copy:
            copy.db.migrate()
            yield copy


def _rebuild(path: Path, backup: Path, source: Session, keep_keys: bool) -> Restored:
    with _checked(backup, source) as stored:
        held = stored.people.count()
        keyring = Keyring.read(key_file(path if keep_keys else backup), source.secrets)
        damaged = sign_in.set_aside(path) if exists(path) else None
        former = sign_in.former_keyrings(path, source.secrets)
        if not keep_keys:
            _gather(keyring, [*former, keyring])
            keyring.settings = former[0].settings if former else keyring.settings
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            sign_in.set_aside(key_file(path))
            keyring.write(key_file(path), source.secrets)
        stored.copy_to(path)
    session = replace(source, path=path)
    with closing(session.open_store()) as store:
        if store.pinned(MOVED):
            store.pin(MOVED, "")
    return replace(_reopened(session, held, "file", keep_keys or bool(former)), set_aside=damaged)


def _reopened(session: Session, held: int, new_home: str, knows_latest: bool) -> Restored:
    """Opening redoes what the key file lists."""
    with closing(Gallery(session)) as gallery:
        count = gallery.people.count()
        gallery.record("restore", detail=f"{count} people, into a new {new_home}")
        cautions = [] if knows_latest else [_nothing_known()]
        cautions += [tr("The models, the waits and the logs are those of the backup."), _in_force(gallery.settings)]
    return Restored(count, held - count, cautions=tuple(cautions))


def _merge(gallery: Gallery, backup: Path, source: Session, progress: Progress) -> Restored:
    """In one transaction, so other programs carry on. Accounts, settings, waits and the logs stay as they are."""
    foreign = source.secrets != gallery.session.secrets
    former = sign_in.former_keyrings(gallery.path, source.secrets)
    with (
        _checked(backup, source) as stored,
        _migrated(stored, source.secrets, gallery.path) as old,
        gallery.erasing(),
    ):
        with gallery.changing_keyring() as keyring:
            _gather(keyring, [keyring, *former, Keyring({}, sorted(old.people.erased()))])
        for version, text in old.consent_texts().items():
            gallery.store.add_consent_text(version, text)
        catch_up(gallery)
        everybody, erased, clashes, weakened = old.people.listed(), gallery.people.erased(), [], []
        wanted = [person for person in everybody if person.key not in erased]
        for person in progress(wanted, tr("Restoring")):
            if not (holder := gallery.people.by_key(person.key)) and gallery.people.find(person.id):
                clashes.append(person.id)
                continue
            if holder and set(holder.usable) - set(person.usable):
                weakened.append(person.id)
            _copy_person(person, old, gallery.store)
        catch_up(gallery)
        count = len(wanted) - len(clashes)
        gallery.record("restore", detail=f"{count} people")
        cautions = [_nothing_known()] if foreign and not former else []
        if foreign:
            cautions += [tr("The backup's settings and accounts were not taken."), _in_force(gallery.settings)]
        if weakened:
            cautions.append(tr("Back to fewer traits, until those are enrolled again: {ids}.", ids=", ".join(weakened)))
        kept = gallery.people.count() - count
        return Restored(count, len(everybody) - len(wanted), kept, tuple(clashes), cautions=tuple(cautions))


def _gather(keyring: Keyring, latest_first: list[Keyring]) -> None:
    """Give it the erasures of all these key files, and the latest word on each consent and access."""
    keyring.erased = sorted({person for one in latest_first for person in one.erased})
    keyring.consents = dict(ChainMap(*(one.consents for one in latest_first)))
    keyring.access = dict(ChainMap(*(one.access for one in latest_first)))


def _nothing_known() -> str:
    return tr(
        "The gallery's own key file is not here, so erasures, shortened consents, bars and stricter settings since "
        "the backup are undone. Do those again."
    )


def _in_force(settings: Settings) -> str:
    return tr("The policy is {policy}, and the false match rate {fmr:g}.", **settings.strictness)


def _copy_person(person: Person, source: Store, target: Store) -> None:
    if known := target.people.by_key(person.key):
        target.people.put(replace(known, **{name: getattr(person, name) for name in _RESTORED}))
    else:
        target.people.put(person)
        for attempt in source.attempts.of_person(person.key):
            target.attempts.add(attempt)
    target.people.set_samples(person.key, source.people.samples(person.key))
    target.people.set_templates(person.key, person.model, source.people.templates(person.key, person.model))
