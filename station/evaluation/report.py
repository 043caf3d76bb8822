"""The figures of `station evaluate`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from station.capture.manifest import Row, read_manifest
from station.domain.traits import Subset, Trait, in_words, subset_of
from station.errors import InputError
from station.evaluation.identification import Searches
from station.evaluation.intervals import Interval, Resamples, Trials, coarse_thresholds, rate_interval
from station.evaluation.matchers import RowMatcher, Scored, Setup
from station.evaluation.pairs import desk_matcher
from station.evaluation.rates import Curve, people_of, split_pairs
from station.support.arrays import Array

# Every pair is compared, so memory grows with the square of this.
MAX_ROWS = 10_000
FMRS, FPIRS = (1e-2, 1e-3, 1e-4), (1e-1, 1e-2, 1e-3)
CMC_RANKS = 20


@dataclass(frozen=True)
class Report:
    """Rates are shares, not percentages. `fmr` and `fnmr` are at `threshold`, with the minimums applied.

    `intervals` holds the 95% confidence interval of some of the other fields, under the same names. That of a rate
    with no errors runs from 0 to an upper bound.
    """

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
    probes: int
    rank1: float
    cmc: list[float]
    fnir_at_fpir: dict[str, float]
    intervals: dict[str, Interval]
    failures: list[dict[str, object]]


@dataclass(frozen=True)
class Evaluation:
    report: Report
    distances: Array
    curve: Curve


def evaluate(
    manifest: Path, setup: Setup, traits: Subset = tuple(Trait), load: Callable[[Setup], RowMatcher] = desk_matcher
) -> Evaluation:
    rows, used = rows_to_evaluate(manifest, traits)
    return summarise(rows, used, load(setup)(rows, used), setup.pack)


def rows_to_evaluate(manifest: Path, traits: Subset) -> tuple[list[Row], Subset]:
    """A manifest's rows, and those of the traits that it has."""
    rows = read_manifest(manifest)
    used = subset_of(trait for row in rows for trait in row.images if trait in traits)
    if not used:
        raise InputError(f"{manifest} has no image of the {in_words(traits, 'or')}. Choose other --traits.")
    counts = Counter(row.person for row in rows)
    if len(counts) < 2 or max(counts.values()) < 2:
        raise InputError(
            f"{manifest} is too small for error rates. Give two people or more, one of them with two rows."
        )
    if len(rows) > MAX_ROWS:
        raise InputError(f"{manifest} has {len(rows):,} rows, and at most {MAX_ROWS:,} can be evaluated. Split it.")
    return rows, used


def summarise(rows: Sequence[Row], traits: Subset, scored: Scored, pack: str) -> Evaluation:
    distances, people = scored.distances, people_of(rows)
    genuine, impostor = split_pairs(distances, people)
    if not len(impostor):
        cause = next(
            (failure.reason for failure in scored.failures), "Their traits differ, or do not suit the matcher."
        )
        raise InputError(f"No two people of the manifest could be compared. {cause}")
    curve, searches, resamples = Curve.of(genuine, impostor), Searches.of(distances, people), Resamples(people)
    cmc, open_set = searches.cmc(min(CMC_RANKS, people.max() + 1)), searches.open_set()
    curves = resamples.curves(distances, coarse_thresholds(curve))
    searched = [searches.of_probes(probes) for probes in resamples.trials(searches.people)]
    trials = Trials.of(distances, people)

    def of_misses(name: str, measured: Curve, resampled: Sequence[Curve], aims: Sequence[float]) -> dict[str, Interval]:
        return {
            f"{name}.{aim}": rate_interval(
                measured.fnmr_at(aim), [one.fnmr_at(aim) for one in resampled], trials.genuine
            )
            for aim in aims
        }

    intervals = {
        "eer": rate_interval(curve.eer, [one.eer for one in curves], trials.genuine),
        **of_misses("fnmr_at_fmr", curve, curves, FMRS),
        "rank1": rate_interval(float(cmc[0]), [one.cmc(1)[0] for one in searched], trials.genuine),
    }

    if open_set:
        intervals |= of_misses("fnir_at_fpir", open_set, [each for one in searched if (each := one.open_set())], FPIRS)

    fmr = fnmr = None
    if scored.threshold is not None:
        accepted = distances <= scored.threshold if scored.accepted is None else scored.accepted
        refused = np.where(np.isnan(distances), distances, ~accepted)
        genuine_refused, impostor_refused = split_pairs(refused, people)
        fmr, fnmr = float(np.mean(impostor_refused == 0)), float(np.mean(genuine_refused != 0))
        rates = np.array([one.at(0) for one in resamples.curves(refused, np.zeros(1))])
        intervals |= {
            "fmr": rate_interval(fmr, rates[:, 0], trials.impostor),
            "fnmr": rate_interval(fnmr, rates[:, 1], trials.genuine),
        }

    report = Report(
        pack=pack,
        traits=traits,
        rows=len(rows),
        people=int(people.max()) + 1,
        images=sum(len(row.images.keys() & traits) for row in rows),
        failed_to_encode=len(scored.failures),
        refused_by_quality=len(scored.refusals),
        genuine_pairs=len(genuine),
        impostor_pairs=len(impostor),
        eer=curve.eer,
        fnmr_at_fmr={str(fmr): curve.fnmr_at(fmr) for fmr in FMRS},
        threshold=scored.threshold,
        fmr=fmr,
        fnmr=fnmr,
        probes=len(searches.ranks),
        rank1=float(cmc[0]),
        cmc=cmc.tolist(),
        fnir_at_fpir={str(fpir): open_set.fnmr_at(fpir) for fpir in FPIRS} if open_set else {},
        intervals=intervals,
        failures=[asdict(failure) for failure in scored.failures],
    )
    return Evaluation(report, distances, curve)
