"""`station evaluate` with every classic matcher, on manifests that are each encoded once."""

import argparse
from functools import partial
from pathlib import Path

from station.domain.traits import Trait, key
from station.evaluation import matchers
from station.evaluation.report import evaluate
from station.papers.loading import load_matcher
from station.papers.names import CLASSIC_MATCHERS
from station.runtime.model_files import ModelFiles

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifests", type=Path, nargs="+")
manifests = parser.parse_args().manifests

setup = matchers.Setup(ModelFiles(), "builtin")
for name, traits in [*(("classic", (trait,)) for trait in Trait), *((name, tuple(Trait)) for name in CLASSIC_MATCHERS)]:
    cells = []
    for manifest in manifests:
        report = evaluate(manifest, setup, traits, partial(load_matcher, name)).report
        at_threshold = "" if report.threshold is None else f"{100 * report.fmr:.3f}, {100 * report.fnmr:.2f}"
        rates = (report.eer, report.fnmr_at_fmr["0.0001"])
        cells += [*(f"{100 * rate:.2f}" for rate in rates), at_threshold, str(report.failed_to_encode)]
    print(f"| `{name}` | {key(traits)} | {' | '.join(cells)} |", flush=True)
