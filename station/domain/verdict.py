"""The outcome of a visit."""

from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from station.domain.liveness import Liveness
from station.domain.reasons import Reason, explained
from station.domain.site import Direction
from station.domain.sources import Source
from station.domain.traits import Subset, Trait, key
from station.support.language import tr


class Decision(StrEnum):
    """A verdict has one of the first five. The log has the others besides."""

    MATCH = "match"
    NO_MATCH = "no match"
    NOT_LIVE = "not live"
    BARRED = "barred"
    LAPSED = "lapsed"
    REFUSED = "refused"
    ABANDONED = "abandoned"
    ADMITTED = "admitted"
    SIGNED_OUT = "signed out"


# The samples matched, whether or not the person may come in.
RECOGNISED = (Decision.MATCH, Decision.BARRED, Decision.LAPSED)


DECISION_LABELS: dict[str, str] = {
    Decision.MATCH: tr("Match"),
    Decision.NO_MATCH: tr("No match"),
    Decision.NOT_LIVE: tr("Not live"),
    Decision.BARRED: tr("Barred"),
    Decision.LAPSED: tr("No access"),
    Decision.REFUSED: tr("Refused"),
    Decision.ABANDONED: tr("Abandoned"),
    Decision.ADMITTED: tr("Admitted by hand"),
    Decision.SIGNED_OUT: tr("Signed out"),
}


@dataclass(frozen=True)
class Verdict:
    """`person` and `name` are set only for somebody who is recognised: a stranger is never given the nearest name.

    `face_distance` and `eyes_distance` are set when both were compared, and `reason_codes` say why there is no match.
    `wrong_bits` says, for each bit of the code, whether it was wrong before the decoder, and `wrong_bits_after` after.
    `eyes_swapped` is whether the eyes were given the wrong way round, and matched once put right.
    `admitted` is whether it was a live match that lets the person through, and `direction` which way they passed.
    A pass has neither a `threshold` nor distances, and has its wrong bits, also by trait, only if it matches.
    """

    decision: Decision
    threshold: float | None
    traits: Subset
    distance: float | None = None
    person: str | None = None
    name: str | None = None
    face_distance: float | None = None
    eyes_distance: float | None = None
    trait_distances: dict[Trait, float] = field(default_factory=dict)
    errors_before: int | None = None
    errors_after: int | None = None
    reason_codes: tuple[Reason, ...] = ()
    source: str = Source.FILES
    eyes_swapped: bool = False
    liveness: Liveness = Liveness.NOT_CHECKED
    admitted: bool = False
    direction: Direction | None = None
    wrong_bits: tuple[bool, ...] = field(default=(), repr=False)
    wrong_bits_after: tuple[bool, ...] = field(default=(), repr=False)
    wrong_bits_by_trait: dict[Trait, tuple[bool, ...]] = field(default_factory=dict, repr=False)

    @property
    def matched(self) -> bool:
        return self.decision is Decision.MATCH

    @property
    def by_pass(self) -> bool:
        return self.threshold is None

    def without_bits(self) -> Verdict:
        return replace(
            self, errors_before=None, errors_after=None, wrong_bits=(), wrong_bits_after=(), wrong_bits_by_trait={}
        )

    @property
    def who(self) -> str:
        return f"{self.person} ({self.name})" if self.name else self.person or ""

    @property
    def reason(self) -> str | None:
        return explained(self.reason_codes)

    @property
    def remarks(self) -> tuple[Reason, ...]:
        return self.reason_codes + (Reason.EYES_SWAPPED,) * self.eyes_swapped

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in asdict(self).items() if not name.startswith("wrong_bits")}
        return fields | {"reason": self.reason}

    def as_attempt(self) -> dict[str, Any]:
        """What the log keeps of it."""
        scores = {name: getattr(self, name) for name in ("distance", "threshold", "face_distance", "eyes_distance")}
        return scores | {"reason_codes": self.remarks, "traits": key(self.traits), "liveness": self.liveness}

    def __str__(self) -> str:
        who = f": {self.who}" if self.person else ""
        score = "" if self.distance is None else f" Distance {self.distance:.3f}, threshold {self.threshold:.3f}."
        if self.by_pass and self.errors_before is not None:
            score = " " + tr("The decoder put right {count} of the pass's bits.", count=self.errors_before)
        liveness = tr("Liveness: {state}.", state=self.liveness)
        return " ".join(filter(None, (f"{self.decision}{who}.{score}", explained(self.remarks), liveness)))
