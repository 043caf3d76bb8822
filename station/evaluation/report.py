"""The figures of `station evaluate`."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from station.arrays import Array
from station.capture.manifest import Row, read_manifest
from station.encoder import Encoder
from station.errors import InputError
from station.evaluation.pairs import EncodedRow, compare_all, encode_rows
from station.evaluation.rates import Curve, split_pairs
from station.mdhnd.calibration import DEFAULT_FMR, threshold_for
from station.mdhnd.matcher import Matcher
from station.model_files import ModelFiles
from station.progress import Progress, silent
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
    threshold: float
    fmr: float
    fnmr: float
    failures: list[dict[str, object]]


def evaluate(
    manifest: Path, files: ModelFiles, pack: str, traits: Subset = tuple(Trait), progress: Progress = silent
) -> tuple[Report, Array]:
    """The report, and the N×N distances behind it."""
    rows = read_manifest(manifest)
    used = subset_of(trait for row in rows for trait in row.images if trait in traits)
    if not used:
        raise InputError(f"{manifest} has no image of the {in_words(traits, 'or')}. Choose other --traits.")
    _check_size(manifest, rows)
    matcher, threshold = Matcher(files, pack), threshold_for(DEFAULT_FMR)
    encoded = encode_rows(Encoder(files, pack), rows, used, progress)
    distances, accepted = compare_all(matcher, encoded, threshold, progress)

    people = np.unique([row.person for row in rows], return_inverse=True)[1]
    genuine, impostor = split_pairs(distances, people)
    if not len(impostor):
        cause = next((reason for item in encoded for reason in item.failures.values()), "Their traits differ.")
        raise InputError(f"No two people in {manifest} could be compared. {cause}")
    curve = Curve.of(genuine, impostor)
    genuine_accepted, impostor_accepted = split_pairs(np.where(np.isnan(distances), distances, accepted), people)
    report = Report(
        pack=pack,
        traits=used,
        rows=len(rows),
        people=int(people.max()) + 1,
        images=sum(len(item.embeddings) + len(item.failures) for item in encoded),
        failed_to_encode=sum(len(item.failures) for item in encoded),
        refused_by_quality=sum(len(item.refusals) for item in encoded),
        genuine_pairs=len(genuine),
        impostor_pairs=len(impostor),
        eer=curve.eer,
        fnmr_at_fmr={str(fmr): curve.fnmr_at(fmr) for fmr in (1e-2, 1e-3, 1e-4)},
        threshold=threshold,
        fmr=float(np.mean(impostor_accepted == 1)),
        fnmr=float(np.mean(genuine_accepted != 1)),
        failures=_failures(encoded),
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


def _failures(encoded: list[EncodedRow]) -> list[dict[str, object]]:
    return [
        {"line": item.row.line, "trait": trait, "reason": reason}
        for item in encoded
        for trait, reason in item.failures.items()
    ]
