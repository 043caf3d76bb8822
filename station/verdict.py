"""The outcome of a visit."""

from dataclasses import asdict, dataclass, field
from typing import Any

from station.language import tr
from station.traits import Subset, Trait

MATCH, NO_MATCH = "match", "no match"
# The log has these besides.
REFUSED, ABANDONED, ADMITTED = "refused", "abandoned", "admitted"
# Where samples came from. A recording is a video or a folder that stands in for a camera.
CAMERA, FILES, RECORDING, DRAWINGS = "camera", "files", "recording", "drawings"


@dataclass(frozen=True)
class Verdict:
    """`person` and `name` are set only for a match: a stranger is never given the nearest name.

    `face_distance` and `eyes_distance` are set when both were compared, and `reason` says why there is no match.
    `wrong_bits` says, for each bit of the code, whether it was wrong before the decoder.
    """

    decision: str
    threshold: float
    traits: Subset
    distance: float | None = None
    person: str | None = None
    name: str | None = None
    face_distance: float | None = None
    eyes_distance: float | None = None
    trait_distances: dict[Trait, float] = field(default_factory=dict)
    errors_before: int | None = None
    errors_after: int | None = None
    reason: str | None = None
    source: str = FILES
    wrong_bits: tuple[bool, ...] = field(default=(), repr=False)

    @property
    def matched(self) -> bool:
        return self.decision == MATCH

    @property
    def who(self) -> str:
        return f"{self.person} ({self.name})" if self.name else self.person or ""

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "wrong_bits"}

    def __str__(self) -> str:
        who = f": {self.who}" if self.matched else ""
        score = "" if self.distance is None else f" Distance {self.distance:.3f}, threshold {self.threshold:.3f}."
        return f"{self.decision}{who}.{score} {self.reason or ''}".strip()


DECISION_LABELS = {
    MATCH: tr("Match"),
    NO_MATCH: tr("No match"),
    REFUSED: tr("Refused"),
    ABANDONED: tr("Abandoned"),
    ADMITTED: tr("Admitted by hand"),
}
SOURCE_LABELS = {CAMERA: tr("Camera"), FILES: tr("Files"), RECORDING: tr("Recording"), DRAWINGS: tr("Drawings")}


def source_label(source: str) -> str:
    return " + ".join(SOURCE_LABELS.get(part, part) for part in source.split("+"))
