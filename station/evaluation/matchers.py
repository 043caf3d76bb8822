"""What every matcher gives to `station evaluate`."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from station.capture.manifest import Row
from station.domain.traits import Subset, Trait
from station.runtime.model_files import ModelFiles
from station.support.arrays import Array
from station.support.progress import Progress, silent


@dataclass(frozen=True)
class Problem:
    """Why one image of a manifest gave no sample, or why the desk would refuse it."""

    line: int
    trait: Trait
    reason: str


@dataclass(frozen=True)
class Scored:
    """`distances` is N×N in row order, reference by probe: lower is more alike, and NaN is not compared.

    A matcher with a default `threshold` accepts the pairs within it, unless `accepted`, N×N too, says otherwise.
    """

    distances: Array
    failures: Sequence[Problem] = ()
    refusals: Sequence[Problem] = ()
    threshold: float | None = None
    accepted: Array | None = None


@dataclass(frozen=True)
class Setup:
    """What the matchers of one run share."""

    files: ModelFiles
    pack: str
    progress: Progress = silent
    _made: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def with_pack(self, pack: str) -> Setup:
        return replace(self, pack=pack)

    def once[Made](self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Keep slow work, such as encoding the images, for the run's other matchers."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


class RowMatcher(Protocol):
    def __call__(self, rows: Sequence[Row], traits: Subset, /) -> Scored:
        """Enroll each row alone and compare it with every row, on `traits`. A row's person is never looked at."""
