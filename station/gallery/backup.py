"""Backing up and restoring. A backup is a gallery like any other, with its key file beside it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from station.errors import DamageError, GalleryError, InputError
from station.gallery import store
from station.gallery.database import Database, Row, exists
from station.gallery.keyring import Keyring, key_file, unlock
from station.gallery.store import Gallery, Session
from station.language import tr
from station.progress import Progress, silent

# What a person who is in both takes from the backup. Consent is not among it: it may have been cut short since.
_RESTORED = ("name", "folded_name", "traits", "samples", "exceptions", "model")


@dataclass(frozen=True)
class Restored:
    """How many people came from the backup, stayed erased, and were enrolled since and kept.

    `clashes` are ids left out because someone else has them now. `set_aside` is where a damaged gallery went.
    """

    people: int
    erased: int
    kept: int = 0
    clashes: tuple[str, ...] = ()
    set_aside: Path | None = None

    def __str__(self) -> str:
        lines = [tr("Restored: {people}. Left erased: {erased}. Enrolled since, and kept: {kept}.", **vars(self))]
        if self.clashes:
            lines.append(tr("Left out, as others have their ids now: {ids}.", ids=", ".join(self.clashes)))
        if self.set_aside:
            lines.append(
                tr("The damaged file is now {path}. Delete it when you no longer need it.", path=self.set_aside)
            )
        return " ".join(lines)


def back_up(gallery: Gallery, path: Path) -> int:
    """Write a backup and read it back. Returns the number of people in it."""
    gallery.require_administrator()
    store.require_none(path)
    store.set_aside(key_file(path))
    try:
        gallery.db.copy_to(path)
        gallery.keyring.write(key_file(path), gallery.session.secrets)
        with closing(Gallery(replace(gallery.session, path=path))) as copy:
            count = copy.people.count()
    except BaseException:
        for written in filter(Path.is_file, (path, key_file(path))):
            written.unlink()
        raise
    gallery.record("back up", detail=f"{count} people")
    return count


def restore(
    path: Path,
    backup: Path,
    account: str | None,
    passphrase: str,
    backup_passphrase: str | None = None,
    progress: Progress = silent,
) -> Restored:
    """Restore over a gallery that is whole, damaged or gone."""
    session = None
    if exists(path) or key_file(path).exists():
        session = Session(path, *unlock(key_file(path), account, passphrase))
        session.require_administrator()
    source = _sign_in(path, backup, session, account, backup_passphrase or passphrase)
    if session and _is_whole(session):
        with closing(Gallery(session)) as gallery:
            return _merge(gallery, backup, source, progress)
    return _rebuild(path, backup, source, keep_keys=source is session)


def restore_into(gallery: Gallery, backup: Path, progress: Progress = silent) -> Restored:
    """Restore one of this gallery's own backups."""
    gallery.require_administrator()
    return _merge(gallery, backup, _sign_in(gallery.path, backup, gallery.session, None, None), progress)


def _sign_in(path: Path, backup: Path, own: Session | None, account: str | None, passphrase: str | None) -> Session:
    """A gallery's keys open its own backups. Another gallery's backup takes one of its administrators."""
    if not exists(backup) or (path.exists() and path.samefile(backup)):
        raise InputError(tr("{path} is not a backup. Name a file that `station backup` wrote.", path=backup))
    if own:
        with suppress(DamageError):
            Database(backup, own.secrets).close()
            return own
    if passphrase is None:
        raise InputError(
            tr("{path} is damaged, or another gallery's. Restore the latter with `station restore`.", path=backup)
        )
    source = store.sign_in(backup, account, passphrase)
    source.require_administrator()
    return source


def _is_whole(session: Session) -> bool:
    try:
        with closing(Gallery(session)) as gallery:
            gallery.db.check()
    except GalleryError as error:
        # Opening rolls an interrupted restore back to an empty file.
        if isinstance(error, DamageError) or not exists(session.path):
            return False
        raise
    return True


@contextmanager
def _checked(backup: Path, source: Session) -> Iterator[Database]:
    with ExitStack() as stack:
        try:
            db = stack.enter_context(closing(Database(backup, source.secrets)))
            db.check()
        except DamageError:
            raise DamageError(tr("The backup {path} is damaged. Use another one.", path=backup)) from None
        db.migrate()
        yield db


def _rebuild(path: Path, backup: Path, source: Session, keep_keys: bool) -> Restored:
    with _checked(backup, source) as db:
        held = db.value("SELECT count(*) FROM people")
        damaged = store.set_aside(path) if exists(path) else None
        if not keep_keys:
            keyring = Keyring.read(key_file(backup), source.secrets)
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            store.set_aside(key_file(path))
            keyring.write(key_file(path), source.secrets)
        db.copy_to(path)
    # Opening erases again those whom the key file lists.
    with closing(Gallery(replace(source, path=path))) as gallery:
        count = gallery.people.count()
        gallery.record("restore", detail=f"{count} people, into a new file")
    return Restored(count, held - count, set_aside=damaged)


def _merge(gallery: Gallery, backup: Path, source: Session, progress: Progress) -> Restored:
    """In one transaction, so other programs carry on. Accounts, settings, waits and the logs stay as they are."""
    with _checked(backup, source) as db:
        if gone := store.erased_in(db) - gallery.erased:
            gallery.erase(sorted(gone), "listed as erased in a backup")
        with gallery.db.transaction():
            for text in db.rows("SELECT * FROM consent_texts"):
                gallery.db.insert("consent_texts", text, "INSERT OR IGNORE")
            everybody, erased, clashes = db.rows("SELECT * FROM people"), gallery.erased, []
            wanted = [row for row in everybody if row["key"] not in erased]
            for row in progress(wanted, tr("Restoring")):
                if (holder := gallery.people.find(row["id"])) and holder.key != row["key"]:
                    clashes.append(row["id"])
                else:
                    _copy_person(db, gallery, row, known=holder is not None)
            count = len(wanted) - len(clashes)
            gallery.record("restore", detail=f"{count} people")
            return Restored(count, len(everybody) - len(wanted), gallery.people.count() - count, tuple(clashes))


def _copy_person(db: Database, gallery: Gallery, row: Row, known: bool) -> None:
    person, revised = row["key"], {"revision": gallery.people.revision + 1}
    if known:
        gallery.db.update("people", person, {column: row[column] for column in _RESTORED} | revised)
    else:
        gallery.db.insert("people", {**row, **revised})
    for table in ("samples", "templates") if known else ("samples", "templates", "attempts"):
        gallery.db.run(f"DELETE FROM {table} WHERE person = ?", person)
        for part in db.rows(f"SELECT * FROM {table} WHERE person = ?", person):
            gallery.db.insert(table, {column: value for column, value in part.items() if column != "id"})
