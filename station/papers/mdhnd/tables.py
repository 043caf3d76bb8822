"""The MDHND paper's two tables and two ROC figures, for any manifest."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path

from station.domain.packs import PACKS
from station.domain.traits import Subset, Trait, eyes_of
from station.errors import InputError
from station.evaluation.figures import write_roc
from station.evaluation.matchers import Setup
from station.evaluation.rates import Curve
from station.evaluation.report import Report, rows_to_evaluate, summarise
from station.mdhnd.codes import CODES
from station.papers.loading import load_matcher
from station.papers.markdown import markdown_table
from station.papers.mdhnd.matchers import UntrainedError
from station.papers.mdhnd.variants import PACK, VARIANTS
from station.papers.names import DEFAULT_MATCHER

# The rows of Table II on Gabor features, which use no code.
GABOR_ROWS = {
    "gabor-serial-pca": "Serial + PCA + KNN",
    "gabor-serial-lda": "Serial + LDA + KNN",
    "gabor-parallel-pca": "Parallel + PCA + KNN",
    "gabor-parallel-lda": "Parallel + LDA + KNN",
    "gabor-cca-pca": "CCA + PCA + KNN",
    "gabor-cca-lda": "CCA + LDA + KNN",
    "gabor-dca": "DCA/MDCA + KNN",
}
FIGURES = {
    "figure-3.png": ("face-cnn-511", "iris-cnn-511", "mdhnd-fca-511", "mdhnd-bla-511"),
    "figure-4.png": ("face-cnn-255", "iris-cnn-255", "mdh-bla-ext-255", "mdh-bla-nnd-255", "mdhnd-bla-255"),
}
UNTRAINED = "not trained"


def write_tables(manifest: Path, setup: Setup, traits: Subset, out: Path) -> str:
    """Write `tables.md`, whose text is returned, `reports.json` and the figures. Untrained variants are left out."""
    rows, used = rows_to_evaluate(manifest, traits)
    if Trait.FACE not in used or not eyes_of(used):
        raise InputError("The paper's tables need the face and an eye. Check --traits and the manifest's columns.")
    setup = setup.with_pack(PACK)
    reports: dict[str, Report] = {}
    curves: dict[str, Curve] = {}
    for name in setup.progress(list(VARIANTS), "Measuring"):
        try:
            evaluation = summarise(rows, used, load_matcher(name, setup)(rows, used), PACK)
        except UntrainedError:
            continue
        reports[name] = evaluation.report
        if any(name in names for names in FIGURES.values()):
            curves[name] = evaluation.curve
    if not reports:
        raise UntrainedError("paper")

    uncoded = [(label, name, PACK) for name, label in GABOR_ROWS.items()]
    uncoded += [(f"The desk, `{pack}` pack", DEFAULT_MATCHER, pack) for pack in PACKS if setup.files.at_hand(pack)]
    others = {
        label: summarise(rows, used, load_matcher(name, setup.with_pack(pack))(rows, used), pack).report
        for label, name, pack in uncoded
    }

    out.mkdir(exist_ok=True)
    for file, names in FIGURES.items():
        if drawn := {VARIANTS[name].label: curves[name] for name in names if name in curves}:
            write_roc(out / file, drawn, f"{manifest.name}, {VARIANTS[names[0]].code.label}")
    text = _text(manifest, reports, others)
    (out / "tables.md").write_text(text, encoding="utf-8")
    everything = {name: asdict(report) for name, report in (reports | others).items()}
    (out / "reports.json").write_text(json.dumps(everything, indent=1) + "\n", encoding="utf-8")
    return text


def _text(manifest: Path, reports: Mapping[str, Report], others: Mapping[str, Report]) -> str:
    any_one = next(iter(reports.values()))
    measures = [
        [label, _with_interval(report, "eer"), _with_interval(report, "rank1")] for label, report in others.items()
    ]
    parts = [
        f"# {manifest.name}",
        f"{any_one.rows:,} rows of {any_one.people:,} people. "
        f"{any_one.failed_to_encode} of {any_one.images:,} images could not be encoded with the `{PACK}` pack.",
        "## Table I: equal error rate",
        _by_code(reports, lambda report: report.eer),
        "## Table II: rank-1 accuracy, with each person's first row enrolled",
        _by_code(reports, lambda report: report.rank1),
        "## Other matchers, with 95% confidence intervals",
        markdown_table(["matcher", "equal error rate", "rank-1 accuracy"], measures),
    ]
    return "\n\n".join(parts) + "\n"


def _with_interval(report: Report, field: str) -> str:
    return "{:.2%} ({:.2%} to {:.2%})".format(getattr(report, field), *report.intervals[field])


def _by_code(reports: Mapping[str, Report], measure: Callable[[Report], float]) -> str:
    lines: dict[str, list[str]] = {}
    for name, variant in VARIANTS.items():
        cell = f"{measure(reports[name]):.2%}" if name in reports else UNTRAINED
        lines.setdefault(variant.label, [variant.label]).append(cell)
    return markdown_table(["algorithm", *(code.label for code in CODES.values())], lines.values())
