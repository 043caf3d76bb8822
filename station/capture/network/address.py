"""A network camera's address, of which only the scheme, host and port are ever shown."""

import re
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from station.errors import InputError
from station.support.language import tr

RTSP = "rtsp"
_SCHEMES = (RTSP, "http", "https")
_HOST = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d+)?")


@dataclass(frozen=True)
class Address:
    """The `path` is secret too: some cameras take their password in it."""

    scheme: str
    host: str
    path: str = field(repr=False)
    user: str = field(repr=False)
    password: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        """No refusal repeats the text, since nobody can tell which part of a wrong address is the password."""
        unusable = InputError(
            tr(
                "That is no camera address. Give one like rtsp://192.168.1.20/stream or http://192.168.1.20/video, "
                "with the user name and the password apart from it."
            )
        )
        text = text.strip()
        try:
            parts = urlsplit(text, allow_fragments=False)
            _ = parts.port
        except ValueError:
            raise unusable from None
        host, path = parts.netloc.rpartition("@")[2], parts.path + f"?{parts.query}" * bool(parts.query)
        # After a slash in a password, its start would be taken for the host and the port.
        if parts.scheme not in _SCHEMES or not _HOST.fullmatch(host) or "@" in path or not text.isprintable():
            raise unusable
        return cls(parts.scheme, host, path, unquote(parts.username or ""), unquote(parts.password or ""))

    def signed_in(self, user: str, password: str) -> Self:
        """What is left empty stays as the address had it."""
        return replace(self, user=user.strip() or self.user, password=password or self.password)

    @property
    def public(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def whole(self) -> str:
        account = f"{quote(self.user, safe='')}:{quote(self.password, safe='')}@" if self.user or self.password else ""
        return f"{self.scheme}://{account}{self.host}{self.path}"
