"""Error against rejection: the false non-matches that are left as the poorest images are refused.

A pair goes when either of its images does. The dot on each curve's colour is the desk's gate.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from station.capture.manifest import read_manifest
from station.domain.traits import Trait
from station.evaluation.pairs import desk_scores, encode_rows
from station.evaluation.rates import people_of, split_pairs
from station.mdhnd.matcher import Matcher
from station.pipeline.encoder import Encoder
from station.runtime.model_files import ModelFiles

LISTS = {f"test-iris-{sensor}": Trait.LEFT for sensor in ("lamp", "v2", "iitd", "interval")} | {
    "test-paper": Trait.FACE
}
SHARES = np.linspace(0, 0.15, 76)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="folder with the test lists")
parser.add_argument("figure", type=Path)
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
arguments = parser.parse_args()

files = ModelFiles(arguments.models)
encoder, matcher = Encoder(files, "opencv"), Matcher(files, "opencv")
figure = Figure((6.4, 4.2), layout="constrained")
axes = figure.add_subplot(xlabel="Images refused, poorest first (%)", ylabel="False non-matches at the default (%)")
print("| list | trait | refused by the gate | FNMR without it | with it | false matches without it | with it |")
for name, trait in LISTS.items():
    rows = read_manifest(arguments.data / f"{name}.csv")
    encoded = encode_rows(encoder, rows, (trait,), keep=lambda sample: sample.quality.score)
    accepted, people = 1.0 * desk_scores(matcher, encoded).accepted, people_of(rows)

    def errors(kept, accepted=accepted, people=people):
        genuine, impostor = split_pairs(accepted[np.ix_(kept, kept)], people[kept])
        return 1 - genuine.mean(), int(impostor.sum())

    passed = np.array([not (item.failures or item.refusals) for item in encoded])
    order = np.lexsort(([item.kept.get(trait, 0) for item in encoded], passed))
    curve = [errors(order[round(share * len(rows)) :]) for share in SHARES]
    (line,) = axes.plot(100 * SHARES, [100 * fnmr for fnmr, _ in curve], label=f"{name}: {trait.label.split()[-1]}")
    (before, wrong), (after, still), refused = curve[0], errors(np.flatnonzero(passed)), 1 - passed.mean()
    axes.plot(100 * refused, 100 * after, "o", color=line.get_color())
    print(f"| `{name}` | {trait} | {refused:.1%} | {before:.2%} | {after:.2%} | {wrong} | {still} |", flush=True)
axes.set_ylim(bottom=0)
axes.grid(alpha=0.3)
axes.legend(title="Dots: the desk's gate", fontsize="small")
figure.savefig(arguments.figure, dpi=110)
