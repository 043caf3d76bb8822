"""The outcome of a visit."""

from dataclasses import dataclass

from station.traits import Subset

MATCH, NO_MATCH, REFUSED = "match", "no match", "refused"


@dataclass(frozen=True)
class Verdict:
    """`person` and `name` are set only for a match: a stranger is never given the nearest name.

    `face_distance` and `eyes_distance` are set when both were compared, and `reason` says why there is no match.
    `errors_before` and `errors_after` count the wrong bits, of 511, before and after the decoder.
    """

    decision: str
    threshold: float
    traits: Subset
    distance: float | None = None
    person: str | None = None
    name: str | None = None
    face_distance: float | None = None
    eyes_distance: float | None = None
    errors_before: int | None = None
    errors_after: int | None = None
    reason: str | None = None

    @property
    def matched(self) -> bool:
        return self.decision == MATCH

    @property
    def who(self) -> str:
        return f"{self.person} ({self.name})" if self.name else self.person or ""

    def __str__(self) -> str:
        who = f": {self.who}" if self.matched else ""
        score = "" if self.distance is None else f" Distance {self.distance:.3f}, threshold {self.threshold:.3f}."
        return f"{self.decision}{who}.{score} {self.reason or ''}".strip()
