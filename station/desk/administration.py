"""What an operator may not do: settings, overrides, exports, accounts, the audit log and backups."""

from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from station.desk import entrance, pinning
from station.desk.backup_schedule import BackupSchedule
from station.desk.exports import person_writer
from station.desk.models import GalleryModels
from station.desk.site import admit
from station.domain.accounts import Account, Permission, Role
from station.domain.listings import ATTEMPT_FIELDS, AUDIT_FIELDS, EVERY_ATTEMPT, AttemptFilter, Excerpt, PeopleFilter
from station.domain.names import check_consent_text, check_visible, clean_account, clean_note, clean_reason
from station.domain.packs import check_pack
from station.domain.settings import Settings
from station.errors import InputError
from station.gallery import backup
from station.gallery.gallery import Gallery
from station.gallery.keyring import Keyring, KeySlot, key_file
from station.gallery.lockouts import desk_subject
from station.runtime import model_files
from station.support.arguments import as_count, as_path, of_type, one_of
from station.support.files import write_csv
from station.support.language import tr
from station.support.progress import Progress


class Administration:
    def __init__(self, gallery: Gallery, models: GalleryModels, schedule: BackupSchedule, progress: Progress) -> None:
        self._gallery, self._models, self._engines, self._progress = gallery, models, models.engines, progress
        self._schedule = schedule

    def change(self, reason: str = "", **changes: Any) -> Settings:
        """Change settings, all or none. A face pack must load before the gallery takes it."""
        self._gallery.require(Permission.CONFIGURE)
        if unknown := changes.keys() - {setting.name for setting in fields(Settings)}:
            raise InputError(tr("There is no setting {name!r}. Check its spelling.", name=min(unknown)))
        if (pack := replace(self._gallery.settings, **changes).pack) != self._gallery.settings.pack:
            self._load(pack)
        with self._gallery.transaction():
            old = self._gallery.settings
            new = replace(old, **changes)
            if new.consent_text != old.consent_text:
                check_consent_text(new.consent_text)
            self._gallery.store.set_settings(new)
            for name, value in asdict(new).items():
                if value != getattr(old, name):
                    after, before = (
                        str(getattr(one, "consent_version" if name == "consent_text" else name)) or "nothing"
                        for one in (new, old)
                    )
                    self._gallery.record(
                        "change setting", detail=f"{name} = {after} (was {before})", note=clean_note(reason)
                    )
            if new.pack != old.pack:
                pinning.adopt(self._gallery, self._engines[new.pack])
            if new.strictness != old.strictness:
                with self._gallery.changing_keyring() as keyring:
                    keyring.settings = new.strictness
        return new

    def use_models(self, pack: str | None = None, folder: Path | str | None = None) -> None:
        """Make this desk's weights and calibration the gallery's, with a pack that is fetched or in `folder`."""
        self._gallery.require(Permission.CONFIGURE)
        check_pack(pack := self._gallery.settings.pack if pack is None else pack)
        if folder is not None:
            model_files.install(pack, folder)
        self._load(pack)
        with self._gallery.transaction():
            self.change(pack=pack)
            pinning.adopt(self._gallery, self._engines[pack])

    def has_other_models(self) -> bool:
        """Whether this desk's weights or calibration are not the gallery's."""
        self._gallery.require(Permission.CONFIGURE)
        return not pinning.is_pinned(self._gallery, self._models.engine)

    def _load(self, pack: str) -> None:
        self._engines.files.fetch(pack, self._progress)
        self._engines[pack].load()

    def erase_expired(self) -> list[str]:
        self._gallery.require(Permission.ERASE)
        if expired := self._gallery.people.listed(PeopleFilter(expired=True)):
            self._gallery.erase([person.key for person in expired], "consent expired")
            self._models.drop_erased()
            self._schedule.pass_on_erasures()
        return [person.id for person in expired]

    def lift_wait(self, person_id: str | None, reason: str) -> None:
        """That of a person or, with no id, that on identification."""
        self._gallery.require(Permission.OVERRIDE)
        with self._gallery.transaction():
            person = None if person_id is None else self._gallery.person(person_id).key
            self._gallery.lockouts.clear(person or desk_subject(self._gallery.desk))
            self._gallery.record("lift wait", person, note=clean_reason(reason))

    def admit(self, person_id: str, reason: str) -> None:
        """Let somebody through by hand, and end their wait. Nobody who is barred can be."""
        self._gallery.require(Permission.OVERRIDE)
        with self._gallery.transaction():
            admit(self._gallery, self._gallery.person(person_id), "admit by hand", clean_reason(reason))

    def export_person(self, person_id: str, path: Path | str, iso: bool = False) -> None:
        """All that is held on a person, as a ZIP file that is not encrypted. `iso` adds ISO/IEC 19794 records."""
        self._gallery.require(Permission.EXPORT)
        with self._gallery.transaction():
            person = self._gallery.person(person_id)
            target, write = self.allow_export(path, "person", person.key), person_writer(self._gallery, person, iso)
        # After the commit, so that no export is without its audit entry.
        write(target)

    def export_audit(self, path: Path | str, search: str = "") -> int:
        self._gallery.require(Permission.AUDIT)
        target = self.allow_export(path, "audit log")
        rows = self._gallery.store.audit.listed(Excerpt("entry"), search=of_type(search, str, tr("The search")))
        write_csv(target, AUDIT_FIELDS, ([row[name] for name in AUDIT_FIELDS] for row in rows))
        return len(rows)

    def export_attempts(self, path: Path | str, wanted: AttemptFilter = EVERY_ATTEMPT) -> int:
        self._gallery.require(Permission.EXPORT)
        target = self.allow_export(path, "attempts")
        rows = self._gallery.attempts(wanted, Excerpt("at"))
        rows = [row | {"reason_codes": " ".join(row["reason_codes"])} for row in rows]
        write_csv(target, ATTEMPT_FIELDS, ([row[name] for name in ATTEMPT_FIELDS] for row in rows))
        return len(rows)

    def allow_export(self, path: Path | str, what: str, person: int | None = None) -> Path:
        """Log an export, and make sure that it will not replace a gallery, a backup or a key file."""
        self._gallery.require(Permission.EXPORT)
        path = as_path(path)
        if path.is_dir():
            raise InputError(tr("{path} is a folder. Name a file in it.", path=path))
        if ".keys" in path.suffixes or key_file(path).exists():
            raise InputError(tr("{path} belongs to a gallery. Choose another file.", path=path))
        self._gallery.record(f"export {what}", person)
        return path

    def accounts(self) -> list[Account]:
        self._gallery.require(Permission.MANAGE_ACCOUNTS)
        return list(self._gallery.keyring.slots)

    def add_account(self, name: str, passphrase: str, role: Role | str = Role.OPERATOR) -> None:
        self._gallery.require(Permission.MANAGE_ACCOUNTS)
        account = Account(clean_account(name), one_of(role, Role))
        check_visible(account.name)
        with self._gallery.changing_keyring() as keyring:
            if keyring.named(account.name):
                raise InputError(tr("The account {name!r} exists already. Choose another name.", name=account.name))
            keyring.slots[account] = KeySlot.made(account, passphrase, self._gallery.session.secrets)
            self._gallery.record("add account", detail=f"{account.name} ({account.role})")

    def remove_account(self, name: str) -> None:
        self._gallery.require(Permission.MANAGE_ACCOUNTS)
        with self._gallery.changing_keyring() as keyring:
            account = self._other(keyring, name)
            del keyring.slots[account]
            self._gallery.record("remove account", detail=account.name)

    def reset_passphrase(self, name: str, passphrase: str) -> None:
        self._gallery.require(Permission.MANAGE_ACCOUNTS)
        with self._gallery.changing_keyring() as keyring:
            account = self._other(keyring, name)
            keyring.slots[account] = KeySlot.made(account, passphrase, self._gallery.session.secrets)
            self._gallery.record("reset passphrase", detail=account.name)

    def _other(self, keyring: Keyring, name: str) -> Account:
        """As nobody can remove themselves, there is always an administrator."""
        if not (account := keyring.named(clean_account(name))):
            raise InputError(tr("There is no account {name!r}. Check the list of accounts.", name=name))
        if account == self._gallery.account:
            raise InputError(tr("This is your own account. Ask another administrator, or change your passphrase."))
        return account

    def audit(self, limit: int = 100, offset: int = 0, search: str = "") -> list[dict[str, Any]]:
        self._gallery.require(Permission.AUDIT)
        excerpt = Excerpt("entry", True, as_count(offset, tr("The offset")), as_count(limit, tr("The limit")))
        return self._gallery.store.audit.listed(excerpt, search=of_type(search, str, tr("The search")))

    def count_audit(self, search: str = "") -> int:
        self._gallery.require(Permission.AUDIT)
        return self._gallery.store.audit.count(search)

    def check_audit(self) -> int:
        """The number of entries, if none was edited or cut off."""
        self._gallery.require(Permission.AUDIT)
        return self._gallery.audit.check(self._gallery.session.secrets.audit)

    def back_up(self, path: Path | str) -> int:
        self._gallery.require(Permission.BACK_UP)
        people = backup.back_up(self._gallery, as_path(path))
        self._schedule.note_backup()
        return people

    def move(self, url: str) -> int:
        """Move the gallery to an empty PostgreSQL database. Returns how many people. Open a new desk on the URL."""
        self._gallery.require(Permission.BACK_UP)
        return entrance.move(self._gallery, url, self._progress)

    def restore(self, path: Path | str) -> backup.Restored:
        self._gallery.require(Permission.BACK_UP)
        return backup.restore_into(self._gallery, as_path(path), self._progress)
