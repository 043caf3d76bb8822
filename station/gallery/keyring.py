"""The key file: the gallery's keys under each account's passphrase, and what a restore must not undo.

Erasures, shortened consents, bars and the rule for matching are kept here too, so that they outlive a gallery file that
is lost and restored from a backup.
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag

from station.domain.accounts import Account, Role
from station.errors import AccessError, DamageError, GalleryError, InputError
from station.gallery.crypto import KEY_BYTES, Secrets, derived, keyed_hash, sealed, stretched, unsealed
from station.support.arguments import of_type
from station.support.files import private_file
from station.support.language import tr
from station.support.text import folded, tidied

FORMAT = 2
# What NIST SP 800-63B asks of a password that is the only factor.
SHORTEST_PASSPHRASE = 15


@dataclass(frozen=True)
class KeySlot:
    """The secrets under one passphrase, in hexadecimal. `tag` finds an account's slot without spelling its name."""

    salt: str
    tag: str
    box: str

    @classmethod
    def made(cls, account: Account, passphrase: str, secrets: Secrets) -> KeySlot:
        check_passphrase(passphrase)
        salt = os.urandom(16).hex()
        held = secrets.data + (secrets.audit if account.role is Role.ADMINISTRATOR else b"")
        return cls(salt, _tag(salt, account.name), sealed(stretched(passphrase, bytes.fromhex(salt)), held).hex())

    def unlock(self, passphrase: str) -> Secrets:
        key = stretched(of_type(passphrase, str, tr("The passphrase")), bytes.fromhex(self.salt))
        try:
            held = unsealed(key, bytes.fromhex(self.box))
        except InvalidTag:
            raise wrong_passphrase() from None
        return Secrets(held[:KEY_BYTES], held[KEY_BYTES:])


@dataclass
class Keyring:
    """`consents` has the last day of each consent that was cut short, and `settings` the latest `strictness`.

    `access` has, for each person whose access was ever narrowed, its start, its end and whether they are barred.
    """

    slots: dict[Account, KeySlot]
    erased: list[int]
    consents: dict[int, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    access: dict[int, tuple[str, str, bool]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, secrets: Secrets) -> Keyring:
        return cls.unpacked(_contents(path), path, secrets)

    @classmethod
    def unpacked(cls, contents: bytes, path: object, secrets: Secrets) -> Keyring:
        """`path` says in messages where the contents came from."""
        slots, box = _parsed(contents, path)
        try:
            inner = json.loads(unsealed(derived(secrets.data, "keyring"), box))
        except InvalidTag:
            raise DamageError(
                tr("{path} belongs to another gallery. Put this one's key file back.", path=path)
            ) from None
        if inner["slots"] != [asdict(slot) for slot in slots]:
            raise _damaged(path)
        accounts = [Account(name, Role(role)) for name, role in inner["accounts"]]
        consents = {int(person): until for person, until in inner.get("consents", {}).items()}
        access = {int(person): tuple(limits) for person, limits in inner.get("access", {}).items()}
        return cls(
            dict(zip(accounts, slots, strict=True)), inner["erased"], consents, inner.get("settings", {}), access
        )

    def write(self, path: Path, secrets: Secrets) -> None:
        with private_file(path) as file:
            file.write(self.packed(secrets))

    def packed(self, secrets: Secrets) -> bytes:
        # The oldest administrator comes first, as the account of those who name none.
        accounts = sorted(self.slots, key=lambda account: account.role is not Role.ADMINISTRATOR)
        slots = [asdict(self.slots[account]) for account in accounts]
        inner = {"accounts": [(one.name, one.role) for one in accounts], "slots": slots, "erased": self.erased}
        inner |= {"consents": self.consents, "settings": self.settings, "access": self.access}
        box = sealed(derived(secrets.data, "keyring"), json.dumps(inner).encode())
        body = json.dumps({"format": FORMAT, "slots": slots, "sealed": box.hex()}).encode()
        return _checksum(body) + b"\n" + body

    def named(self, name: str) -> Account | None:
        return next((account for account in self.slots if folded(account.name) == folded(name)), None)


def key_file(gallery: Path) -> Path:
    return gallery.with_name(gallery.name + ".keys")


def unlock(path: Path, account: str | None, passphrase: str) -> tuple[Secrets, KeySlot]:
    return unlock_packed(_contents(path), path, account, passphrase)


def unlock_packed(contents: bytes, path: object, account: str | None, passphrase: str) -> tuple[Secrets, KeySlot]:
    """An account that does not exist takes as long to refuse as a wrong passphrase."""
    of_type(account, str | None, tr("The account"))
    slots, _ = _parsed(contents, path)
    fitting = [slot for slot in slots if not account or slot.tag == _tag(slot.salt, account)]
    secrets = (fitting or slots)[0].unlock(passphrase)
    if not fitting:
        raise wrong_passphrase()
    return secrets, fitting[0]


def wrong_passphrase() -> AccessError:
    return AccessError(tr("The account or the passphrase is wrong. Try again, or use the recovery key."))


def check_passphrase(passphrase: str) -> None:
    if len(tidied(of_type(passphrase, str, tr("The passphrase")))) < SHORTEST_PASSPHRASE:
        raise InputError(tr("The passphrase is too short. Use {count} characters or more.", count=SHORTEST_PASSPHRASE))


def _contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise DamageError(
            tr(
                "The key file {path} is missing, or this is not a gallery. Put it back, or use the recovery "
                "key (`station recover`).",
                path=path,
            )
        ) from None
    except OSError as error:
        raise GalleryError(
            tr("Cannot read {path}: {cause}. Check its permissions.", path=path, cause=error.strerror)
        ) from error


def _parsed(contents: bytes, path: object) -> tuple[list[KeySlot], bytes]:
    checksum, _, body = contents.partition(b"\n")
    # The checksum only tells damage from a wrong passphrase. The sealed copy of the slots is what guards them.
    if checksum != _checksum(body):
        raise _damaged(path)
    outer = json.loads(body)
    check_format(path, outer["format"], FORMAT)
    return [KeySlot(**slot) for slot in outer["slots"]], bytes.fromhex(outer["sealed"])


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()


def _tag(salt: str, name: str) -> str:
    return keyed_hash(bytes.fromhex(salt), folded(name).encode(errors="surrogatepass")).hex()


def _damaged(path: object) -> DamageError:
    return DamageError(
        tr(
            "The key file {path} is damaged. Put a copy back, or use the recovery key (`station recover`).",
            path=path,
        )
    )


def check_format(path: object, found: int, known: int) -> None:
    if found > known:
        raise GalleryError(
            tr("{path} comes from a newer release (format {found}). Upgrade the station.", path=path, found=found)
        )
