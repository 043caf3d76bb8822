"""Error rates on every test list and subset of traits, as Markdown tables. They are those of `station evaluate`."""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from station.capture.manifest import read_manifest
from station.domain.packs import PACKS
from station.domain.traits import Trait, subset_of, subsets
from station.evaluation.pairs import desk_scores, encode_rows
from station.evaluation.rates import Curve, people_of, split_pairs
from station.mdhnd.decision import decide
from station.mdhnd.matcher import Matcher, parts_of
from station.pipeline.encoder import Encoder
from station.runtime.model_files import ModelFiles
from station.training.lists import members

FUSED = ("test-desk", "test-wild", "test-hard", "test-paper")
EYES = ("test-iris-interval", "test-iris-iitd", "test-iris-lamp", "test-iris-v2")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="folder with the test lists")
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
parser.add_argument("--lists", nargs="+", default=FUSED + EYES)
arguments = parser.parse_args()
files = ModelFiles(arguments.models)


def only(encoded, subset):
    return [
        replace(item, embeddings={trait: one for trait, one in item.embeddings.items() if trait in subset})
        for item in encoded
    ]


def from_three_samples(matcher, encoded, subset):
    """Each run of three of a person's rows is enrolled, and every other row is a probe."""
    encoded = [item for item in encoded if item.embeddings.keys() >= set(subset)]
    probes, people = [item.probe(matcher.scorer) for item in encoded], people_of([item.row for item in encoded])
    runs = [np.roll(rows, -start)[:3] for rows in members(people) for start in range(len(rows))]
    made = [matcher.templates({trait: [probes[row][trait] for row in run] for trait in subset}) for run in runs]
    references = {part: np.stack([one[part] for one in made]) for part in parts_of(subset)}
    accepted = decide(matcher.compare(references, probes, subset).distances, matcher.rule()).accepted
    own = people[[run[0] for run in runs], None] == people
    later = own.copy()
    np.put_along_axis(later, np.array(runs), False, axis=1)
    return f"{accepted[~own].sum()} / {1 - accepted[later].mean():.2%}"


curves, defaults, counts = defaultdict(dict), defaultdict(dict), defaultdict(dict)
for name in arguments.lists:
    rows = read_manifest(arguments.data / f"{name}.csv")
    traits, people = subset_of(rows[0].images), people_of(rows)
    for pack in PACKS if Trait.FACE in traits else ["builtin"]:
        matcher, encoded = Matcher(files, pack), encode_rows(Encoder(files, pack), rows, traits)
        for subset in subsets(traits):
            if Trait.FACE not in subset and pack == "opencv":
                continue
            label = ", ".join(subset), f"`{pack}`" if Trait.FACE in subset else "either"
            scored = desk_scores(matcher, only(encoded, subset))
            curve, (genuine, impostor) = (
                Curve.of(*split_pairs(scored.distances, people)),
                split_pairs(1.0 * scored.accepted, people),
            )
            curves[label][name] = f"{curve.eer:.2%} / {curve.fnmr_at(1e-4):.2%}"
            defaults[label][name] = f"{impostor.sum():.0f} / {1 - genuine.mean():.2%}"
        if len(traits) == 3:
            defaults["all, from three samples", f"`{pack}`"][name] = from_three_samples(matcher, encoded, traits)
        if Trait.FACE in traits:
            defaults["face, from three samples", f"`{pack}`"][name] = from_three_samples(
                matcher, encoded, (Trait.FACE,)
            )
        images = len(rows) * len(traits)
        counts["not encoded", f"`{pack}`"][name] = f"{len(scored.failures)} of {images:,}"
        counts["refused by the gate", f"`{pack}`"][name] = f"{len(scored.refusals) / images:.1%}"
    counts["genuine / impostor pairs", ""][name] = f"{len(genuine):,} / {len(impostor):,}"

for title, table in (("EER / FNMR at FMR 1e-4", curves), ("false matches / FNMR", defaults), ("images", counts)):
    print(f"\n| {title} | pack |", " | ".join(f"`{name}`" for name in arguments.lists), "|")
    print("|---" * (2 + len(arguments.lists)) + "|")
    for label, cells in table.items():
        print("|", " | ".join([*label, *(cells.get(name, "") for name in arguments.lists)]), "|")
