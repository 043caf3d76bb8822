"""Checks of what a caller of the API passes, so that a slip is a refusal like any other."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Any

from station.errors import InputError
from station.support.language import tr


def of_type[Value](value: Value, kind: Any, what: str) -> Value:
    """True and False are never taken for numbers."""
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        names = getattr(kind, "__name__", kind)
        raise InputError(
            tr("{what} must be of type {kind}, not {given}.", what=what, kind=names, given=type(value).__name__)
        )
    return value


def one_of[Choice: StrEnum](value: object, choices: type[Choice]) -> Choice:
    if not isinstance(value, str) or value not in list(choices):
        raise InputError(tr("There is no {value!r}. Choose from {all}.", value=value, all=", ".join(choices)))
    return choices(value)


def as_count(value: int, what: str) -> int:
    if not 0 <= of_type(value, int, what) < 2**63:
        raise InputError(tr("{what} is out of range. Give a count from 0 on.", what=what))
    return value


def as_path(value: Path | str) -> Path:
    """Links are followed, so that a key file is found beside the real gallery."""
    if str(value).startswith(("postgresql:/", "postgres:/")):
        raise InputError(tr("This takes a file, not a URL. A gallery gets onto a server by a move (`station move`)."))
    try:
        return Path(of_type(value, str | os.PathLike, tr("A path"))).expanduser().resolve()
    except (ValueError, RuntimeError, OSError) as error:
        raise InputError(tr("{path!r} is not a usable path. Check it.", path=str(value))) from error
