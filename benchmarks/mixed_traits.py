"""How often the desk's rule accepts a visitor made of two people, and how often it refuses a genuine one.

Each row of a list is a probe. Its face goes with the eyes of one row of every other person, and its eyes with that
row's face. The reference is enrolled from the person's next row, or next three.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from station.capture.manifest import read_manifest
from station.domain.packs import PACKS
from station.domain.traits import Trait, key
from station.evaluation.pairs import encode_rows
from station.mdhnd.decision import decide
from station.mdhnd.matcher import Matcher
from station.pipeline.encoder import Encoder
from station.runtime.model_files import ModelFiles
from station.training.lists import members

KINDS = ("own face, stranger's eyes", "own eyes, stranger's face", "genuine")


def trials(matcher, probes, people, subset, samples):
    accepted, tried = Counter(), Counter()
    for rows in people:
        for turn, row in enumerate(rows):
            own, enrolled = probes[row], np.roll(rows, -turn - 1)[:samples]
            templates = matcher.templates({trait: [probes[one][trait] for one in enrolled] for trait in subset})
            references = {part: template[None] for part, template in templates.items()}
            strangers = [probes[other[turn % len(other)]] for other in people if other is not rows]
            own_face = [other | {Trait.FACE: own[Trait.FACE]} for other in strangers]
            own_eyes = [own | {Trait.FACE: other[Trait.FACE]} for other in strangers[turn::5]]
            for kind, visitors in zip(KINDS, (own_face, own_eyes, [own]), strict=True):
                comparison = matcher.compare(references, visitors, subset)
                accepted[kind] += decide(comparison.distances, matcher.rule()).accepted.sum()
                tried[kind] += len(visitors)
    return [f"{accepted[kind]} of {tried[kind]:,}" for kind in KINDS]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifests", type=Path, nargs="+")
parser.add_argument("--pack", choices=PACKS, required=True)
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
arguments = parser.parse_args()

files = ModelFiles(arguments.models)
matcher = Matcher(files, arguments.pack)
print("| list | enrolled | samples |", " | ".join(KINDS), "|")
for manifest in arguments.manifests:
    encoded = encode_rows(Encoder(files, arguments.pack), read_manifest(manifest), tuple(Trait))
    encoded = [item for item in encoded if not item.failures]
    probes = [item.probe(matcher.scorer) for item in encoded]
    people = members(np.array([item.row.person for item in encoded]))
    for subset in (tuple(Trait), (Trait.FACE, Trait.LEFT)):
        for samples in (1, 3) if probes[0].keys() >= set(subset) else ():
            cells = trials(matcher, probes, people, subset, samples)
            print(f"| {manifest.stem} | {key(subset)} | {samples} |", " | ".join(cells), "|", flush=True)
