"""What every matcher gives to `station evaluate`, and the table of their names. Nothing here imports torch."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from station.domain.traits import Subset, Trait
from station.errors import InputError
from station.papers.mdhnd.variants import VARIANTS
from station.runtime.model_files import ModelFiles
from station.support.progress import Progress, silent

if TYPE_CHECKING:
    from station.capture.manifest import Row
    from station.support.arrays import Array

Made = TypeVar("Made")
DEFAULT_MATCHER = "mdhnd"

_LOG_GABOR = ("", "-hough", "-unselected", "-feature", "-score", "-decision", "-concatenation", "-svm", "-pso-svm")
_GABOR = ("serial-pca", "serial-lda", "parallel-pca", "parallel-lda", "cca-pca", "cca-lda", "dca")
CLASSIC_MATCHERS = {
    **{f"classic{ending}": "station.papers.classic.rows:log_gabor_matcher" for ending in _LOG_GABOR},
    **{f"classic-deep-{level}": "station.papers.classic.rows:deep_matcher" for level in ("score", "decision")},
    **{f"gabor-{fusion}": "station.papers.classic.rows:gabor_matcher" for fusion in _GABOR},
}
# Each `--matcher` name, and where its `Factory` is, as "module:attribute".
MATCHERS: dict[str, str] = {
    DEFAULT_MATCHER: "station.evaluation.pairs:desk_matcher",
    **dict.fromkeys(VARIANTS, "station.papers.mdhnd.matchers:paper_matcher"),
    **CLASSIC_MATCHERS,
}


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

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Keep slow work, such as encoding the images, for the run's other matchers."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


class RowMatcher(Protocol):
    def __call__(self, rows: Sequence[Row], traits: Subset, /) -> Scored:
        """Enroll each row alone and compare it with every row, on `traits`. A row's person is never looked at."""


class Factory(Protocol):
    def __call__(self, name: str, setup: Setup, /) -> RowMatcher:
        """Load the matcher called `name`, or raise a StationError. One factory may serve many names."""


def load_matcher(name: str, setup: Setup) -> RowMatcher:
    if name not in MATCHERS:
        raise InputError(f"There is no matcher called {name}. See the names with: station evaluate --help")
    factory: Factory = resolve_name(MATCHERS[name])
    return factory(name, setup)
