"""A sample as the window holds it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from station.arrays import Image
    from station.encoder import Sample


@dataclass(frozen=True, eq=False)
class Taken:
    """`source` is where it came from, for the log."""

    sample: Sample
    source: str
    picture: Image
    strip: Image | None
