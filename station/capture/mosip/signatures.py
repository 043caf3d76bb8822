"""What a scanner signs: a JSON Web Signature with the device's certificate in its header."""

import base64
import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
from joserfc import jws
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey

from station.errors import CaptureError
from station.support.language import tr

MAX_ANSWER_BYTES = 64_000_000
_LEAST_KEY_BITS = 2048


class _DeviceRegistry(jws.JWSRegistry):
    """The library's own limits are too small for a chain of certificates and an image."""

    max_header_length = 64_000
    max_payload_length = MAX_ANSWER_BYTES


_REGISTRY = _DeviceRegistry(algorithms=["RS256"], strict_check_header=False)


@dataclass(frozen=True)
class DeviceCertificate:
    """`fingerprint` is its SHA-256 digest, in hexadecimal."""

    fingerprint: str
    issuer: str
    valid_from: datetime
    valid_until: datetime


def verified(token: str) -> tuple[dict[str, Any], DeviceCertificate]:
    """The content, and the certificate whose key signed it. Whether to trust that one is for the caller to say."""
    try:
        signed = jws.extract_compact(token.encode(), registry=_REGISTRY)
        certificate = x509.load_der_x509_certificate(base64.b64decode(signed.headers()["x5c"][0]))
        key = certificate.public_key()
        if not isinstance(key, RSAPublicKey) or key.key_size < _LEAST_KEY_BITS:
            raise _badly_signed()
        if jws.validate_compact(signed, RSAKey.import_key(key), registry=_REGISTRY):
            return json.loads(signed.payload), DeviceCertificate(
                certificate.fingerprint(hashes.SHA256()).hex(),
                " ".join(certificate.issuer.rfc4514_string().split()),
                certificate.not_valid_before_utc,
                certificate.not_valid_after_utc,
            )
    except (JoseError, UnsupportedAlgorithm, x509.InvalidVersion, ValueError, LookupError, TypeError) as error:
        raise _badly_signed() from error
    raise _badly_signed()


def unverified(token: str) -> dict[str, Any]:
    """The content alone, of a signed token or of the bare one that an unregistered device sends."""
    return json.loads(from_base64url(token.split(".")[1] if "." in token else token))


def from_base64url(text: str) -> bytes:
    # Devices leave the padding out, and too much of it does no harm.
    return base64.urlsafe_b64decode(text + "==")


def _badly_signed() -> CaptureError:
    return CaptureError(tr("The scanner's signature is not valid. Tell an administrator."), "scanner_signature")
