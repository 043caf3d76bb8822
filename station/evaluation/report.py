"""The figures of `station evaluate`."""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from station.arrays import Array
from station.capture.manifest import Row, read_manifest
from station.errors import InputError
from station.evaluation.matchers import Setup, load_matcher
from station.evaluation.rates import Curve, split_pairs
from station.traits import Subset, Trait, in_words, subset_of

# Every pair is compared, so memory grows with the square of this.
MAX_ROWS = 10_000


@dataclass(frozen=True)
class Report:
    """Rates are shares, not percentages. `fmr` and `fnmr` are at `threshold`, with the minimums applied."""

    pack: str
    traits: Subset
    rows: int
    people: int
    images: int
    failed_to_encode: int
    refused_by_quality: int
    genuine_pairs: int
    impostor_pairs: int
    eer: float
    fnmr_at_fmr: dict[str, float]
    threshold: float | None
    fmr: float | None
    fnmr: float | None
    failures: list[dict[str, object]]


def evaluate(
    manifest: Path, setup: Setup, traits: Subset = tuple(Trait), matcher: str = "mdhnd"
) -> tuple[Report, Array]:
    """The report, and the N×N distances behind it."""
    rows = read_manifest(manifest)
    used = subset_of(trait for row in rows for trait in row.images if trait in traits)
    if not used:
        raise InputError(f"{manifest} has no image of the {in_words(traits, 'or')}. Choose other --traits.")
    _check_size(manifest, rows)
    scored = load_matcher(matcher, setup)(rows, used)
    distances = scored.distances

    people = np.unique([row.person for row in rows], return_inverse=True)[1]
    genuine, impostor = split_pairs(distances, people)
    if not len(impostor):
        cause = next((failure.reason for failure in scored.failures), "Their traits differ.")
        raise InputError(f"No two people in {manifest} could be compared. {cause}")
    curve = Curve.of(genuine, impostor)
    fmr = fnmr = None
    if scored.threshold is not None:
        accepted = distances <= scored.threshold if scored.accepted is None else scored.accepted
        genuine_accepted, impostor_accepted = split_pairs(np.where(np.isnan(distances), distances, accepted), people)
        fmr, fnmr = float(np.mean(impostor_accepted == 1)), float(np.mean(genuine_accepted != 1))
    report = Report(
        pack=setup.pack,
        traits=used,
        rows=len(rows),
        people=int(people.max()) + 1,
        images=sum(len(row.images.keys() & used) for row in rows),
        failed_to_encode=len(scored.failures),
        refused_by_quality=len(scored.refusals),
        genuine_pairs=len(genuine),
        impostor_pairs=len(impostor),
        eer=curve.eer,
        fnmr_at_fmr={str(fmr): curve.fnmr_at(fmr) for fmr in (1e-2, 1e-3, 1e-4)},
        threshold=scored.threshold,
        fmr=fmr,
        fnmr=fnmr,
        failures=[asdict(failure) for failure in scored.failures],
    )
    return report, distances


def _check_size(manifest: Path, rows: list[Row]) -> None:
    counts = Counter(row.person for row in rows)
    if len(counts) < 2 or max(counts.values()) < 2:
        raise InputError(
            f"{manifest} is too small for error rates. Give two people or more, one of them with two rows."
        )
    if len(rows) > MAX_ROWS:
        raise InputError(f"{manifest} has {len(rows):,} rows, and at most {MAX_ROWS:,} can be evaluated. Split it.")
