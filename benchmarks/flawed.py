"""What becomes of flawed pictures, whose flaws are drawn; and of really covered faces.

An owner is enrolled from a clean picture and comes with a flawed one. Strangers have the flaw on both pictures.
"""

import argparse
import csv
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from flaws import ORDINARY_EYES, ORDINARY_FACES, POOR_EYES, POOR_FACES, lens

from station.capture.images import read_image
from station.capture.manifest import read_manifest
from station.desk.engine import Engines
from station.domain.packs import PACKS
from station.domain.thresholds import DEFAULT_FMR, threshold_for
from station.domain.traits import FACE_ALONE, Trait, eyes_of
from station.errors import CaptureError
from station.evaluation.pairs import desk_scores, encode_rows
from station.evaluation.rates import Curve, people_of
from station.mdhnd.decision import decide
from station.mdhnd.search import pair_distances
from station.training.lists import members

THRESHOLD = threshold_for(DEFAULT_FMR)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="folder with the test lists")
parser.add_argument("portraits", type=Path, help="folder with two portraits of each person, which sort together")
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
arguments = parser.parse_args()
engines = Engines(arguments.models)


def drawn_flaws(engine, trait, people, ordinary, poor):
    clean = [[engine.encoder.read(trait, image) for image in pair] for pair in people]
    for kind, (flaw, cause) in ({name: (flaw, None) for name, flaw in ordinary.items()} | poor).items():
        passed, outcomes = [{}, {}], Counter()
        for person, shot in np.ndindex(len(people), 2):
            try:
                passed[shot][person] = engine.capture(trait, flaw(people[person][shot], clean[person][shot])).embedding
            except CaptureError as error:
                outcomes["named" if cause and cause in str(error) else "other"] += shot

        def matches(reference, probe):
            return pair_distances(engine.matcher, trait, [reference], [probe])[0, 0] <= THRESHOLD

        outcomes.update(bool(matches(clean[person][0].embedding, probe)) for person, probe in passed[1].items())
        wrong = sum(
            matches(passed[0][one], passed[1][other]) for one in passed[0] for other in passed[1].keys() - {one}
        )
        cells = (outcomes[name] for name in (True, False, "named", "other"))
        print(f"| {trait.label} {kind} | `{engine.pack}` |", " | ".join(map(str, cells)), f"| {wrong} |", flush=True)


def same_lens(engine, rows, opacity):
    """The owner's face with each stranger's eyes, all in one lens. The gate is ignored, to show what lies behind it."""
    hashes, refused = {}, 0
    for person, shot in np.ndindex(len(rows), 2):
        with suppress(CaptureError):
            samples = {trait: engine.encoder.read(trait, path) for trait, path in rows[person][shot].images.items()}
            for eye in eyes_of(Trait):
                samples[eye] = engine.encoder.read(
                    eye, lens(opacity)(read_image(rows[person][shot].images[eye]), samples[eye])
                )
            refused += any(samples[eye].quality.broken for eye in eyes_of(Trait))
            hashes[person, shot] = {one: engine.matcher.scorer.hash(one, samples[one].embedding) for one in Trait}
    accepted, people = [], [person for person in range(len(rows)) if {(person, 0), (person, 1)} <= hashes.keys()]
    for owner in people:
        templates = engine.matcher.templates({trait: [hashed] for trait, hashed in hashes[owner, 0].items()})
        visitors = [hashes[other, 1] | {Trait.FACE: hashes[owner, 1][Trait.FACE]} for other in people if other != owner]
        comparison = engine.matcher.compare(
            {part: one[None] for part, one in templates.items()}, visitors, tuple(Trait)
        )
        accepted += list(decide(comparison.distances, engine.matcher.rule()).accepted[0])
    print(f"| {opacity} | {refused} of {len(hashes)} | {sum(accepted)} of {len(accepted)} |", flush=True)


def covered(engine):
    """Each neutral face that passes the gate is enrolled, and each face of a cover is a probe."""
    path = arguments.data / "test-covered.csv"
    with path.open(newline="", encoding="utf-8") as file:
        covers = np.array([row["cover"] for row in csv.DictReader(file)])
    rows = read_manifest(path)
    encoded, people = encode_rows(engine.encoder, rows, FACE_ALONE), people_of(rows)
    scored, passed = desk_scores(engine.matcher, encoded), np.array([not (e.failures or e.refusals) for e in encoded])
    for cover in np.unique(covers):
        pairs = np.outer(passed & (covers == "neutral"), covers == cover) & ~np.eye(len(rows), dtype=bool)
        genuine, impostor = pairs & (people[:, None] == people), pairs & (people[:, None] != people)
        eer = Curve.of(scored.distances[genuine], scored.distances[impostor]).eer
        missed, wrong = ~scored.accepted[genuine & passed], scored.accepted[impostor & passed]
        refused = f"{(~passed[covers == cover]).sum()} of {(covers == cover).sum()}"
        errors = f"{missed.sum()} of {missed.size} | {wrong.sum()} of {wrong.size:,}"
        print(f"| {cover} | `{engine.pack}` | {refused} | {eer:.1%} | {errors} |")


hard = read_manifest(arguments.data / "test-hard.csv")
visits = [[hard[row] for row in rows[:2]] for rows in members(people_of(hard))]
paths = sorted(arguments.portraits.glob("*.jpg"))
portraits = [[read_image(path) for path in pair] for pair in zip(paths[::2], paths[1::2], strict=True)]
print("| picture | pack | owner matched | not matched | refused for the true cause | for another | strangers matched |")
for pack in PACKS:
    drawn_flaws(engines[pack], Trait.FACE, portraits, ORDINARY_FACES, POOR_FACES)
eyes = [[read_image(row.images[Trait.LEFT]) for row in pair] for pair in visits]
drawn_flaws(engines["builtin"], Trait.LEFT, eyes, ORDINARY_EYES, POOR_EYES)
print("\n| the lens's opacity | visits that the gate refuses | a stranger's eyes accepted, without the gate |")
for opacity in (0.1, 0.2, 0.4, 0.7):
    same_lens(engines["opencv"], visits, opacity)
print("\n| cover | pack | refused | EER without the gate | false non-matches past it | false matches past it |")
for pack in PACKS:
    covered(engines[pack])
