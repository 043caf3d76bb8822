"""A server's URL, and the terms on which the station connects to it."""

import ipaddress
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from station.errors import InputError
from station.support.language import tr

_SCHEMES = ("postgresql://", "postgres://")
# Also what was only meant for one, which must neither be repeated in a message nor become a file's name.
_LIKE_A_URL = re.compile(r"\s*(postgres(ql)?:|[a-z][\w+:]+://)|(.*\s)?(host|dbname|password)=", re.IGNORECASE)
_SECRET = re.compile(r"://[^@]*:[^@]*@|[?&](\w*password|\w+_secret|scram_\w+)=", re.IGNORECASE)


@dataclass(frozen=True)
class ServerAddress:
    """It holds no password, so it may be shown and kept."""

    url: str

    def __post_init__(self) -> None:
        if not self.url.startswith(_SCHEMES):
            raise malformed()
        if _SECRET.search(unquote(self.url.replace("%40", ""))):
            raise InputError(
                tr(
                    "The gallery's URL holds a password, which other users of this computer could read. "
                    "Leave it out, and put it in libpq's password file (~/.pgpass) or in PGPASSWORD."
                )
            )

    def __str__(self) -> str:
        return self.url

    @property
    def database(self) -> str:
        """Without the user and the options of TLS, in which desks may differ."""
        return re.sub(r"^\w+://([^/?@]*@)?|[?&](ssl\w+|user|passfile)=[^&]*", "", self.url)


def is_like_a_url(place: object) -> bool:
    return bool(_LIKE_A_URL.match(str(place)))


def malformed() -> InputError:
    return InputError(tr("This is not a gallery's URL. Write it as postgresql://USER@HOST/DATABASE."))


def with_safe_defaults(given: Mapping[str, str]) -> dict[str, str]:
    """libpq's parameters. Only the URL itself can ask for less than verified TLS to another computer."""
    hosts = ",".join(given.get(name) or os.environ.get(f"PG{name.upper()}", "") for name in ("host", "hostaddr"))
    # A service file may name any host.
    here = all(map(_is_here, hosts.split(","))) and not (given.get("service") or os.environ.get("PGSERVICE"))
    tls = {} if here else {"sslmode": "verify-full", "gssencmode": "disable"}
    keepalives = {"keepalives_idle": "10", "keepalives_interval": "2", "keepalives_count": "3"}
    return {"application_name": "station", "tcp_user_timeout": "15000", **keepalives, **tls, **given}


def _is_here(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in ("", "localhost") or host.startswith("/")
