"""Recipe: a manifest of virtual people for `station train`, each one list's face joined to the other's eyes."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from station.domain.traits import Trait
from station.training.lists import read_list
from station.training.loop import RecipeFolders

ROWS = 6
LEAST_FACES = 4


def write_manifest(space: RecipeFolders) -> Path:
    """There are more faces than pairs of eyes. The rest become people with a face alone."""
    data, path = space.data, space.work / "virtual-people.csv"
    random = np.random.default_rng(0)
    faces: dict[str, list[str]] = defaultdict(list)
    eyes: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"L": [], "R": []})
    for row in read_list(data, "train-face"):
        # Profiles, and frames of one short video, are unlike the visits of a desk.
        if "/profile/" not in row["face"] and not row["face"].startswith("essex94/"):
            faces[row["person"]].append(row["face"])
    for row in read_list(data, "train-iris"):
        eyes[row["eye"].rpartition("-")[0]][row["side"]].append(row["image"])
    people, pairs = [own for own in faces.values() if len(own) >= LEAST_FACES], list(eyes.values())

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["person", *Trait])
        for number, index in enumerate(random.permutation(len(people))):
            columns = [people[index], *(pairs[number].values() if number < len(pairs) else ([], []))]
            chosen = [[(data / image).resolve() for image in random.permutation(own)[:ROWS]] for own in columns]
            for row_number in range(len(chosen[0])):
                writer.writerow(
                    [f"t{number:04}", *(own[row_number] if row_number < len(own) else "" for own in chosen)]
                )
    return path
