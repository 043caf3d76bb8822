"""What the rules of enrolment and of a visit let through, and whom they refuse, on lists of people with every trait.

Only rows that pass the quality gate are used. Each run of three of a person's rows is enrolled in turn.
"""

import argparse
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

from station.capture.manifest import read_manifest
from station.desk import sameness
from station.domain.packs import PACKS
from station.domain.thresholds import threshold_for
from station.domain.traits import FACE_ALONE, Trait
from station.errors import OddSamplesError
from station.evaluation.pairs import encode_rows
from station.mdhnd.decision import decide
from station.mdhnd.matcher import Matcher
from station.pipeline.encoder import Encoder
from station.runtime.model_files import ModelFiles
from station.training.lists import members

EVERY = tuple(Trait)
# The searches that an enrolment of three samples of every trait makes for duplicates.
VIEWS = 29

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifests", type=Path, nargs="+")
parser.add_argument("--pack", choices=PACKS, required=True)
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
arguments = parser.parse_args()
files = ModelFiles(arguments.models)
matcher, encoder = Matcher(files, arguments.pack), Encoder(files, arguments.pack)


def consistent(items, traits):
    try:
        sameness.check_consistent(matcher, {trait: [item.embeddings[trait] for item in items] for trait in traits})
    except OddSamplesError:
        return False
    return True


def trials(encoded):
    """For each kind of trial, whether each went wrong."""
    wrong, probes = defaultdict(list), [item.probe(matcher.scorer) for item in encoded]
    people = [rows for rows in members(np.array([item.row.person for item in encoded])) if len(rows) > 3]
    duplicate = threshold_for(sameness.DUPLICATE_FMR / VIEWS / len(people))
    for rows in people:
        for turn in range(len(rows)):
            run, later = np.split(np.roll(rows, -turn), [3])
            made = matcher.templates({trait: [probes[row][trait] for row in run] for trait in Trait})
            references, own = {part: one[None] for part, one in made.items()}, [probes[row] for row in later]
            others = [probes[other[turn % len(other)]] for other in people if other is not rows]

            def accepted(visitors, references=references):
                return decide(matcher.compare(references, visitors, EVERY).distances, matcher.rule()).accepted[0]

            def alone(visitors, trait, references=references):
                return matcher.before_decoding(references[trait,], visitors, (trait,))[0]

            wrong["genuine visits refused"] += list(~accepted(own))
            mixed = [own[0] | {Trait.LEFT: other[Trait.LEFT]} for other in others[turn::12]]
            wrong["visits with a stranger's left eye accepted"] += list(accepted(mixed))
            wrong["genuine enrolments refused"].append(not consistent([encoded[row] for row in run], EVERY))
            wrong["own faces not added"] += list(alone(own, Trait.FACE) > matcher.same_face)
            wrong["strangers' faces added"] += list(alone(others, Trait.FACE) <= matcher.same_face)
            for trait in (Trait.FACE, Trait.LEFT):
                wrong[f"duplicates missed by one {trait.label}"] += list(alone(own, trait) > duplicate)
            near = np.any([alone(others, trait) <= duplicate for trait in Trait], axis=0)
            wrong["pairs of strangers taken for duplicates"] += list(near)
    for one, other in combinations(people, 2):
        wrong["two strangers' faces in one record"].append(consistent([encoded[one[0]], encoded[other[0]]], FACE_ALONE))
    return wrong


table = defaultdict(list)
for manifest in arguments.manifests:
    rows = encode_rows(encoder, read_manifest(manifest), EVERY)
    for kind, outcomes in trials([item for item in rows if not (item.failures or item.refusals)]).items():
        table[kind].append(f"{sum(outcomes):,} of {len(outcomes):,}")
print(f"| `{arguments.pack}` |", " | ".join(f"`{manifest.stem}`" for manifest in arguments.manifests), "|")
print("|---" * (1 + len(arguments.manifests)) + "|")
for kind, cells in table.items():
    print(f"| {kind} |", " | ".join(cells), "|")
