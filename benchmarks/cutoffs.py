"""What the two shortcuts of a search cost: of the pairs that a full comparison accepts, how many each would skip.

Every row is enrolled alone and compared with every other. Accepted strangers count too.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from station.capture.manifest import read_manifest
from station.domain.packs import PACKS
from station.domain.traits import Trait, eyes_of, subsets
from station.evaluation.pairs import encode_rows
from station.mdhnd import search
from station.mdhnd.matcher import Matcher
from station.mdhnd.sketches import CANDIDATES, Sketches, sketch
from station.pipeline.encoder import Encoder
from station.runtime.model_files import ModelFiles
from station.support.arrays import slices, upright_turn

RATES = (1e-2, 1e-4, 1e-6, 1e-9)


def agreements(matcher, probes, subset):
    """Of each row's sketch with each probe."""
    found = np.zeros((len(probes), len(probes)))
    for rows in slices(len(probes), CANDIDATES):
        words = np.array([[sketch(upright_turn(one[trait])) for trait in subset] for one in probes[rows]])
        group = Sketches(subset, len(words))
        group.add(np.arange(len(probes))[rows], words.tobytes())
        for column, probe in enumerate(probes):
            keys, values = group.nearest(probe, matcher.scorer.shares(subset))
            found[keys, column] = values
    return found


def measure(matcher, encoded, accepted, skipped):
    probes, others = [item.probe(matcher.scorer) for item in encoded], ~np.eye(len(encoded), dtype=bool)
    for subset in subsets(Trait):
        templates = matcher.scorer.anchor(
            {trait: np.stack([upright_turn(probe[trait]) for probe in probes]) for trait in subset}, subset
        )
        distances, agreeing = matcher.before_decoding(templates, probes, subset), agreements(matcher, probes, subset)
        for rate in RATES:
            rule, label = matcher.rule(rate), f"sketches, at a rate of {rate:.0e}"
            within = agreeing[(distances <= rule.threshold) & others]
            accepted[label] += len(within)
            skipped[label] += (within < search.hopeless(matcher, subset, rule)).sum()
    for eye in eyes_of(Trait):
        eyes = [item.embeddings[eye] for item in encoded]
        same = np.argwhere(search.same_samples(matcher, eye, eyes, eyes) & others)
        accepted["the same eye"] += len(same)
        skipped["the same eye"] += sum(not search.may_be_alike(eyes[one], eyes[other]) for one, other in same)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifests", type=Path, nargs="+", help="with the face and both eyes")
parser.add_argument("--pack", choices=PACKS, required=True)
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
arguments = parser.parse_args()
files, accepted, skipped = ModelFiles(arguments.models), Counter(), Counter()
encoder, matcher = Encoder(files, arguments.pack), Matcher(files, arguments.pack)
for manifest in arguments.manifests:
    rows = encode_rows(encoder, read_manifest(manifest), tuple(Trait))
    measure(matcher, [item for item in rows if not item.failures], accepted, skipped)
for label, count in accepted.items():
    print(f"{label}: {skipped[label]:,} of {count:,} skipped")
