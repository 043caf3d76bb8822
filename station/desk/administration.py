"""What only an administrator may do. Each method checks the account as it is at that moment."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from station.desk import pinning
from station.desk.engine import Engines
from station.domain.people import Excerpt, check_consent_text, check_visible, clean_account, clean_reason
from station.domain.settings import Settings
from station.domain.verdict import ADMITTED
from station.errors import InputError
from station.gallery import attempts, backup
from station.gallery.attempts import STATION, AttemptFilter
from station.gallery.keyring import Account, Keyring, KeySlot, Role, key_file
from station.gallery.store import Gallery
from station.runtime import model_files
from station.support.arguments import as_count, as_path, one_of
from station.support.files import private_file, write_csv
from station.support.language import tr
from station.support.progress import Progress


class Administration:
    def __init__(self, gallery: Gallery, engines: Engines, progress: Progress) -> None:
        self._gallery, self._engines, self._progress = gallery, engines, progress

    @contextmanager
    def _acting(self) -> Iterator[Gallery]:
        with self._gallery.db.transaction():
            self._gallery.require_administrator()
            yield self._gallery

    def change(self, **changes: Any) -> Settings:
        """Change settings, all or none. A face pack must load before the gallery takes it."""
        self._gallery.require_administrator()
        if unknown := changes.keys() - {setting.name for setting in fields(Settings)}:
            raise InputError(tr("There is no setting {name!r}. Check its spelling.", name=min(unknown)))
        if (pack := replace(self._gallery.settings, **changes).pack) != self._gallery.settings.pack:
            self._load(pack)
        with self._acting() as gallery:
            old = gallery.settings
            new = replace(old, **changes)
            if new.consent_text != old.consent_text:
                check_consent_text(new.consent_text)
            new.write(gallery.db)
            for name, value in asdict(new).items():
                if value != getattr(old, name):
                    shown = new.consent_version if name == "consent_text" else value
                    gallery.record("change setting", detail=f"{name} = {shown}")
            if new.pack != old.pack:
                pinning.adopt(gallery, self._engines[new.pack])
            if new.strictness != old.strictness:
                with gallery.changing_keyring() as keyring:
                    keyring.settings = new.strictness
        return new

    def use_models(self, pack: str | None = None, folder: Path | str | None = None) -> None:
        """Make this desk's weights and calibration the gallery's, with a pack that is fetched or in `folder`."""
        self._gallery.require_administrator()
        model_files.check_pack(pack := self._gallery.settings.pack if pack is None else pack)
        if folder is not None:
            model_files.install(pack, folder)
        self._load(pack)
        with self._acting() as gallery:
            self.change(pack=pack)
            pinning.adopt(gallery, self._engines[pack])

    def _load(self, pack: str) -> None:
        self._engines.files.fetch(pack, self._progress)
        self._engines[pack].load()

    def erase(self, *person_ids: str) -> None:
        self._gallery.require_administrator()
        self._gallery.erase([self._gallery.people.get(person_id).key for person_id in person_ids])

    def erase_expired(self) -> list[str]:
        self._gallery.require_administrator()
        if expired := self._gallery.people.listed(expired=True):
            self._gallery.erase([person.key for person in expired], "consent expired")
        return [person.id for person in expired]

    def lift_wait(self, person_id: str | None, reason: str) -> None:
        """That of a person or, with no id, that on identification."""
        with self._acting() as gallery:
            person = None if person_id is None else gallery.people.get(person_id).key
            gallery.attempts.clear_lockout(person or STATION)
            gallery.record("lift wait", person, note=clean_reason(reason))

    def admit(self, person_id: str, reason: str) -> None:
        """Record that a visitor was let in by hand, and end their wait."""
        with self._acting() as gallery:
            person = gallery.people.get(person_id).key
            gallery.attempts.clear_lockout(person)
            gallery.record("admit by hand", person, note=clean_reason(reason))
            entry = {"account": gallery.account.name, "kind": "admit", "person": person, "decision": ADMITTED}
            gallery.attempts.add(entry | {"source": "", "traits": "", "tries": 0})

    def export_person(self, person_id: str, path: Path | str) -> None:
        """All that is held on a person, as a ZIP file that is not encrypted."""
        with self._acting() as gallery:
            person = gallery.people.get(person_id)
            target = self.allow_export(path, "person", person.key)
            record = person.as_json() | {
                "consent_text": gallery.people.consent_text(person.consent),
                "attempts": gallery.attempts.listed(AttemptFilter(person=person.key), Excerpt("at")),
                "audit": gallery.audit.listed(Excerpt("entry"), person.key),
            }
            samples, templates = gallery.people.samples(person.key), gallery.people.templates(person.key, person.model)
        # After the commit, so that no export is without its audit entry.
        with private_file(target) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("person.json", json.dumps(record, indent=2, ensure_ascii=False))
            for number, sample in enumerate(samples, 1):
                archive.writestr(f"{sample.trait}-{number}.png", sample.crop)
            for subset, template in templates.items():
                archive.writestr(f"templates/{'-'.join(subset) or 'sketch'}.bin", template)

    def export_attempts(self, path: Path | str, wanted: AttemptFilter | None = None) -> int:
        target = self.allow_export(path, "attempts")
        rows = self._gallery.attempts.listed(wanted or AttemptFilter(), Excerpt("at"))
        write_csv(target, attempts.COLUMNS, ([row[name] for name in attempts.COLUMNS] for row in rows))
        return len(rows)

    def allow_export(self, path: Path | str, what: str, person: int | None = None) -> Path:
        """Log an export, and make sure that it will not replace a gallery, a backup or a key file."""
        path = as_path(path)
        if path.is_dir():
            raise InputError(tr("{path} is a folder. Name a file in it.", path=path))
        if ".keys" in path.suffixes or key_file(path).exists():
            raise InputError(tr("{path} belongs to a gallery. Choose another file.", path=path))
        with self._acting() as gallery:
            gallery.record(f"export {what}", person)
        return path

    def accounts(self) -> list[Account]:
        self._gallery.require_administrator()
        return list(self._gallery.keyring.slots)

    def add_account(self, name: str, passphrase: str, role: Role | str = Role.OPERATOR) -> None:
        account = Account(clean_account(name), one_of(role, Role))
        check_visible(account.name)
        with self._acting() as gallery, gallery.changing_keyring() as keyring:
            if keyring.named(account.name):
                raise InputError(tr("The account {name!r} exists already. Choose another name.", name=account.name))
            keyring.slots[account] = KeySlot.made(account, passphrase, gallery.session.secrets)
            gallery.record("add account", detail=f"{account.name} ({account.role})")

    def remove_account(self, name: str) -> None:
        with self._acting() as gallery, gallery.changing_keyring() as keyring:
            account = self._other(keyring, name)
            del keyring.slots[account]
            gallery.record("remove account", detail=account.name)

    def reset_passphrase(self, name: str, passphrase: str) -> None:
        with self._acting() as gallery, gallery.changing_keyring() as keyring:
            account = self._other(keyring, name)
            keyring.slots[account] = KeySlot.made(account, passphrase, gallery.session.secrets)
            gallery.record("reset passphrase", detail=account.name)

    def _other(self, keyring: Keyring, name: str) -> Account:
        """As nobody can remove themselves, there is always an administrator."""
        if not (account := keyring.named(clean_account(name))):
            raise InputError(tr("There is no account {name!r}. Check the list of accounts.", name=name))
        if account == self._gallery.account:
            raise InputError(tr("This is your own account. Ask another administrator, or change your passphrase."))
        return account

    def audit(self, limit: int = 100, offset: int = 0) -> list[dict[str, Any]]:
        self._gallery.require_administrator()
        window = Excerpt("entry", True, as_count(offset, tr("The offset")), as_count(limit, tr("The limit")))
        return self._gallery.audit.listed(window)

    def check_audit(self) -> int:
        """The number of entries, if none was edited or cut off."""
        self._gallery.require_administrator()
        return self._gallery.audit.check(self._gallery.session.secrets.audit)

    def back_up(self, path: Path | str) -> int:
        return backup.back_up(self._gallery, as_path(path))

    def restore(self, path: Path | str) -> backup.Restored:
        return backup.restore_into(self._gallery, as_path(path), self._progress)
