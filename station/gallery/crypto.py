"""Every use of a cryptographic primitive. The parameters are part of the gallery's format."""

import base64
import hmac
import os
import re
import unicodedata
from dataclasses import dataclass, field

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from station.errors import AccessError
from station.support.language import tr

KEY_BYTES = 32
_NONCE_BYTES = 12


@dataclass(frozen=True)
class Secrets:
    """`data` opens the gallery. `audit` starts the audit log's chain of keys, and only administrators hold it."""

    data: bytes = field(repr=False)
    audit: bytes = field(repr=False)

    @classmethod
    def from_recovery_key(cls, typed: str) -> Secrets:
        try:
            seed = base64.b32decode(re.sub(r"[\W_]", "", typed), casefold=True, map01="I")
        except ValueError:
            seed = b""
        if len(seed) != 20:
            raise AccessError(tr("A recovery key has eight groups of four letters and digits. Type all of it."))
        return cls(derived(seed, "data"), derived(seed, "audit"))


def new_recovery_key() -> str:
    return "-".join(re.findall("....", base64.b32encode(os.urandom(20)).decode()))


def new_key() -> bytes:
    return os.urandom(KEY_BYTES)


def derived(secret: bytes, purpose: str) -> bytes:
    return HKDF(hashes.SHA256(), KEY_BYTES, None, f"station {purpose}".encode()).derive(secret)


def stretched(passphrase: str, salt: bytes) -> bytes:
    """Argon2id as RFC 9106 advises where memory is limited: 64 MiB, three passes, four lanes."""
    typed = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogatepass")
    return Argon2id(salt=salt, length=KEY_BYTES, iterations=3, lanes=4, memory_cost=64 * 1024).derive(typed)


def sealed(key: bytes, plain: bytes) -> bytes:
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, None)


def unsealed(key: bytes, box: bytes) -> bytes:
    """Raises InvalidTag if the key is wrong or the box was changed."""
    return AESGCM(key).decrypt(box[:_NONCE_BYTES], box[_NONCE_BYTES:], None)


class Sealer:
    """Seals each box for one place, in which alone it opens."""

    def __init__(self, key: bytes) -> None:
        self._cipher = AESGCM(key)

    def sealed(self, plain: bytes, place: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, place)

    def unsealed(self, box: bytes, place: bytes) -> bytes:
        """Raises InvalidTag if the key or the place is wrong, or the box was changed."""
        if len(box) < _NONCE_BYTES:
            raise InvalidTag
        return self._cipher.decrypt(box[:_NONCE_BYTES], box[_NONCE_BYTES:], place)


def keyed_hash(key: bytes, message: bytes) -> bytes:
    return hmac.digest(key, message, "sha256")
