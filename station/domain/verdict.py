"""The outcome of a visit."""

from dataclasses import asdict, dataclass, field
from typing import Any

from station.domain.traits import Subset, Trait, key
from station.support.language import tr

MATCH, NO_MATCH = "match", "no match"
# The log has these besides.
REFUSED, ABANDONED, ADMITTED = "refused", "abandoned", "admitted"
# Where samples came from. A recording is a video or a folder that stands in for a camera.
CAMERA, FILES, RECORDING, DRAWINGS = "camera", "files", "recording", "drawings"


@dataclass(frozen=True)
class Verdict:
    """`person` and `name` are set only for a match: a stranger is never given the nearest name.

    `face_distance` and `eyes_distance` are set when both were compared, and `reason` says why there is no match.
    `wrong_bits` says, for each bit of the code, whether it was wrong before the decoder, and `wrong_bits_after` after.
    `eyes_swapped` is whether the eyes were given the wrong way round, and matched once put right.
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
    eyes_swapped: bool = False
    wrong_bits: tuple[bool, ...] = field(default=(), repr=False)
    wrong_bits_after: tuple[bool, ...] = field(default=(), repr=False)

    @property
    def matched(self) -> bool:
        return self.decision == MATCH

    @property
    def who(self) -> str:
        return f"{self.person} ({self.name})" if self.name else self.person or ""

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if not name.startswith("wrong_bits")}

    @property
    def remark(self) -> str | None:
        return tr("The eyes were given the wrong way round, and were put right.") if self.eyes_swapped else self.reason

    def as_attempt(self) -> dict[str, Any]:
        """What the log keeps of it."""
        scores = {name: getattr(self, name) for name in ("distance", "threshold", "face_distance", "eyes_distance")}
        return scores | {"reason": self.remark, "traits": key(self.traits)}

    def __str__(self) -> str:
        who = f": {self.who}" if self.matched else ""
        score = "" if self.distance is None else f" Distance {self.distance:.3f}, threshold {self.threshold:.3f}."
        return f"{self.decision}{who}.{score} {self.remark or ''}".strip()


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
