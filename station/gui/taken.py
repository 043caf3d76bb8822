"""A sample as the window holds it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from station.pipeline.encoder import Sample
    from station.support.arrays import Image


@dataclass(frozen=True, eq=False)
class Preview:
    """`source` is where it came from, for the log."""

    sample: Sample
    source: str
    picture: Image
    strip: Image | None
