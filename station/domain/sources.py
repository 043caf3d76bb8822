"""Where samples come from."""

from dataclasses import dataclass
from enum import StrEnum

from station.domain.liveness import Liveness
from station.support.language import tr


class Source(StrEnum):
    """A recording is a video or a folder that stands in for a camera. Drawings are the demo's simulated cameras."""

    CAMERA = "camera"
    FILES = "files"
    RECORDING = "recording"
    DRAWINGS = "drawings"

    @property
    def can_be_live(self) -> bool:
        return self in (Source.CAMERA, Source.DRAWINGS)


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """What every sample knows of itself: its frame's digest, that frame's source, and the weights that embedded it.

    `liveness` is PASSED for a face from the track of a challenge that was passed.
    """

    origin: bytes = b""
    source: Source = Source.FILES
    weights: str = ""
    liveness: Liveness = Liveness.NOT_CHECKED


SOURCE_LABELS: dict[str, str] = {
    Source.CAMERA: tr("Camera"),
    Source.FILES: tr("Files"),
    Source.RECORDING: tr("Recording"),
    Source.DRAWINGS: tr("Drawings"),
}


def source_label(sources: str) -> str:
    return " + ".join(SOURCE_LABELS.get(source, source) for source in sources.split("+"))
