"""A study as the paper's Tables 2 to 7 and Figures 6 and 7, with the paper's own results beside ours."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.special import ndtr

from station.domain.traits import Subset, in_words, key
from station.evaluation.figures import write_roc
from station.evaluation.matchers import Setup
from station.evaluation.rates import Curve
from station.papers.classic.fusion import Method, fused_sets
from station.papers.classic.levels import PAPER_FAR, DecisionLevel, total_error
from station.papers.classic.protocol import REPEATS, Scheme
from station.papers.classic.study import AS_WRITTEN, TURNED, Experiments, SchemeScores, run_study, with_face
from station.papers.markdown import markdown_table
from station.support.arrays import Array

_NAMES = {
    Method.UNSELECTED: "feature level without BSA",
    Method.FEATURE: "feature level",
    Method.SCORE: "score level",
    Method.DECISION: "decision level",
    Method.COMBINED: "combined scheme",
    Method.CONCATENATION: "score concatenation",
    Method.SVM: "SVM",
    Method.PSO_SVM: "PSO and SVM",
}
# As published, on CASIA-Iris-Distance: the total error rate and the genuine accept rate, each with its deviation.
_PUBLISHED = {
    "score face": (2.88, 0.75, 83.22, 1.63),
    "score left": (6.93, 1.24, 69.67, 4.10),
    "score right": (6.24, 1.01, 71.55, 3.35),
    "unselected face+left": (2.15, 0.64, 87.56, 2.94),
    "unselected face+right": (2.06, 0.98, 88.44, 3.05),
    "unselected face+left+right": (1.03, 0.46, 92.87, 1.65),
    "feature face+left": (2.06, 0.71, 88.37, 2.68),
    "feature face+right": (1.84, 0.73, 90.16, 2.88),
    "feature face+left+right": (0.86, 0.34, 94.91, 1.83),
    "score face+left": (2.10, 0.63, 88.17, 1.75),
    "score face+right": (2.01, 0.77, 88.76, 2.18),
    "score face+left+right": (0.81, 0.48, 95.00, 2.03),
    "decision face+left": (0.96, 0.28, 91.15, 2.38),
    "decision face+right": (0.94, 0.71, 92.92, 3.01),
    "decision face+left+right": (0.58, 0.32, 96.87, 1.83),
    "combined face+left+right": (0.27, 0.41, 98.93, 1.11),
    "concatenation face+left+right": (1.49, 0.48, 89.53, 1.67),
    "svm face+left+right": (1.56, 0.71, 91.92, 2.03),
    "pso-svm face+left+right": (1.06, 0.39, 94.22, 1.48),
}


def write_tables(
    manifest: Path, validation: Path | None, setup: Setup, hough: bool, deep: str | None, out: Path
) -> str:
    study = run_study(manifest, validation, setup, hough, deep)
    out.mkdir(exist_ok=True)
    return write_study(study, out, manifest.stem)


def write_study(study: Experiments, folder: Path, title: str) -> str:
    """Write the tables, the figures and the combined scheme's thresholds into a folder, and return the tables."""
    whole, text = study.traits, _markdown(study, title)
    (folder / "tables.md").write_text(text, encoding="utf-8")
    figures = {
        6: [(Method.SCORE, whole[:1]), *_tables(whole)["6. Each level and the combined scheme"]],
        7: [(Method.DECISION, whole), (Method.COMBINED, whole)],
    }
    for variant in (AS_WRITTEN, TURNED):
        outcome, ending = study.outcomes[variant], variant.replace(" ", "-")
        for number, schemes in figures.items():
            curves = {_name(scheme): _pooled(outcome.scores[scheme]) for scheme in schemes}
            write_roc(folder / f"figure-{number}-{ending}.png", curves, f"{title}, {variant}; {REPEATS} repeats pooled")
        _write_thresholds(folder / f"thresholds-{ending}.csv", outcome, whole)
    return text


def _tables(traits: Subset) -> dict[str, list[Scheme]]:
    parts, combined = with_face(traits), (Method.COMBINED, traits)
    levels = [(method, traits) for method in (Method.FEATURE, Method.SCORE, Method.DECISION)]
    baselines = [(method, traits) for method in (Method.CONCATENATION, Method.SVM, Method.PSO_SVM)]
    return {
        "2. Single traits": [(Method.SCORE, (trait,)) for trait in traits],
        "3. Feature level": [(method, part) for part in parts for method in (Method.UNSELECTED, Method.FEATURE)],
        "4. Score level": [(Method.SCORE, part) for part in parts],
        "5. Decision level": [(Method.DECISION, part) for part in parts],
        "6. Each level and the combined scheme": [*levels, combined],
        # The paper's weighted sum in this table is its face with the right eye.
        "7. Other methods": [(Method.SCORE, (traits[0], traits[-1])), *baselines, combined],
    }


def _markdown(study: Experiments, title: str) -> str:
    genuine, impostor = next(iter(study.outcomes[TURNED].scores.values()))[0]
    tested, fitted = (len({row.person for row in rows}) for rows in (study.rows, study.validation))
    lines = [
        f"# Classic fusion on {title}",
        "",
        f"{len(study.rows):,} rows of {tested} people; {len(study.failures)} of "
        f"{sum(len(row.images) for row in study.rows):,} images failed to encode. A repeat has {len(genuine):,} "
        f"genuine and {len(impostor):,} impostor claims.",
        f"LDA is fitted on each repeat's reference half, and all else on {fitted} other people.",
        f"TER is the minimum total error rate and GAR the genuine accept rate at {PAPER_FAR:.2%} false accepts,",
        f"in percent, as mean ± deviation over {REPEATS} repeats. The paper's are on CASIA-Iris-Distance.",
    ]
    ours = {name: study.outcomes[name] for name in (AS_WRITTEN, TURNED)}
    for heading, schemes in _tables(study.traits).items():
        lines += _table(f"Table {heading}", schemes, ours, published=True)
    for name in study.outcomes.keys() - ours.keys():
        outcome = study.outcomes[name]
        lines += _table(f"Fusing the scores of {name}", list(outcome.scores), {name: outcome}, published=False)
    return "\n".join(lines) + "\n"


def _table(heading: str, schemes: Sequence[Scheme], outcomes: Mapping[str, SchemeScores], published: bool) -> list[str]:
    sources = [*outcomes, "paper"] if published else list(outcomes)
    header, rows = ["scheme", *(f"{rate}, {source}" for source in sources for rate in ("TER", "GAR"))], []
    for method, subset in schemes:
        figures = [summary(outcome.scores[method, subset]) for outcome in outcomes.values()]
        figures += [_PUBLISHED[f"{method} {key(subset)}"]] if f"{method} {key(subset)}" in _PUBLISHED else []
        cells = [f"{one[start]:.2f} ± {one[start + 1]:.2f}" for one in figures for start in (0, 2)]
        rows.append([_name((method, subset)), *cells, "", ""][: len(header)])
    return ["", f"## {heading}", "", markdown_table(header, rows)]


def summary(repeats: Sequence[tuple[Array, Array]]) -> tuple[float, float, float, float]:
    """In percent: the mean and deviation of the total error rate, then those of the genuine accept rate."""
    curves = [Curve.of(*scores) for scores in repeats]
    errors, accepts = 100 * np.array([(total_error(curve), 1 - curve.fnmr_at(PAPER_FAR)) for curve in curves]).T
    return errors.mean(), errors.std(ddof=1), accepts.mean(), accepts.std(ddof=1)


def _pooled(repeats: Sequence[tuple[Array, Array]]) -> Curve:
    return Curve.of(*(np.concatenate(scores) for scores in zip(*repeats, strict=True)))


def _name(scheme: Scheme) -> str:
    method, subset = scheme
    if len(subset) == 1:
        return in_words(subset)
    return f"{_NAMES[method]}, {'both eyes' if len(subset) == 3 else subset[-1].label}"


def _write_thresholds(path: Path, outcome: SchemeScores, traits: Subset) -> None:
    """Manhattan distances for the traits, deviations for the fused sets; empty where a set has no say."""
    rule = outcome.fusion.rules[Method.COMBINED, traits]
    assert isinstance(rule, DecisionLevel)
    points = np.column_stack([ndtr(rule.deviations), rule.thresholds * rule.scale[1] + rule.scale[0]])[1:-1]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["expected false accept rate", *traits, *map(_name, fused_sets(traits))])
        writer.writerows([f"{value:.5g}" if np.isfinite(value) else "" for value in point] for point in points)
