"""The face packs that a gallery can use."""

from station.errors import InputError
from station.support.language import tr

PACKS = ("opencv", "builtin")


def check_pack(pack: str) -> None:
    if not isinstance(pack, str) or pack not in PACKS:
        raise InputError(tr("There is no {value!r}. Choose from {all}.", value=pack, all=", ".join(PACKS)))
