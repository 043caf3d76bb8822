"""Identification in a large gallery, beside a faiss flat scan of as many 512-bit codes. Needs `pip install faiss-cpu`.

The people of three test lists are enrolled from their first rows, among generated people whose embeddings spread as
those of the train lists do. Every other row is searched for. The gallery takes about 11 GB for a million, and is kept.
"""

import argparse
import resource
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path

import faiss
import numpy as np
from crowd import PASSPHRASE, fill

from station.capture.manifest import Row, read_manifest
from station.desk import Desk
from station.domain.policy import Policy
from station.domain.traits import Trait, eyes_of, key
from station.errors import StationError
from station.evaluation.pairs import encode_rows
from station.gallery.crypto import unsealed
from station.mdhnd.search import nearest
from station.mdhnd.templates import from_bytes
from station.training.lists import read_list

LISTS = ("test-desk", "test-wild", "test-hard")
SUBSETS = (tuple(Trait), (Trait.FACE, Trait.LEFT), eyes_of(Trait), (Trait.LEFT,))
Search = namedtuple("Search", "person probe listed found time")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="folder with the lists")
parser.add_argument("gallery", type=Path, help="made if it is not there")
parser.add_argument("--people", type=int, default=1_000_000)
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
parser.add_argument("--lists", nargs="+", default=LISTS)
parser.add_argument("--cold", action="store_true", help="only time the first search of a new process")
arguments = parser.parse_args()
rows = [row for name in arguments.lists for row in read_manifest(arguments.data / f"{name}.csv")]


def examples(encoder, name, column, trait, step):
    paths = [arguments.data / row[column] for row in read_list(arguments.data, name)[::step]]
    encoded = encode_rows(encoder, [Row(0, "", "", {trait: path}) for path in paths], (trait,))
    return np.array([one[len(one) // 2] for item in encoded for one in item.embeddings.values()])


def build():
    with Desk.create(arguments.gallery, arguments.models, passphrase=PASSPHRASE, pack="opencv") as desk:
        for row in rows:
            if not desk.gallery.people.find(row.person):
                try:
                    images = {trait: [path] for trait, path in row.images.items()}
                    desk.enroll(row.person, consent=True, allow_duplicate="the lists overlap", **images)
                except StationError:
                    continue
        faces = examples(desk.engine.encoder, "train-face", "face", Trait.FACE, 20)
        eyes = examples(desk.engine.encoder, "train-iris", "image", Trait.LEFT, 2)
        fill(desk, arguments.people, examples={Trait.FACE: faces, Trait.LEFT: eyes, Trait.RIGHT: eyes})


def first_in_full(desk, probes, subset):
    """The id of the nearest person to each probe, by every template in the gallery."""
    least, found, last = np.full(len(probes), np.inf), np.zeros(len(probes), np.int64), 0
    sql = "SELECT key, secret, data FROM templates t JOIN people ON key = person WHERE t.traits = ? AND person > ?"
    while probes and (batch := desk.gallery.store.db.run(f"{sql} ORDER BY person LIMIT 5000", key(subset), last)):
        keys, secrets, boxes = zip(*batch, strict=True)
        distances = desk.engine.matcher.before_decoding(from_bytes(list(map(unsealed, secrets, boxes))), probes, subset)
        found = np.where(distances.min(axis=0) < least, np.array(keys)[distances.argmin(axis=0)], found)
        least, last = np.minimum(least, distances.min(axis=0)), keys[-1]
    return [desk.gallery.people.by_key(int(one)).id for one in found]


def timed(work, *given):
    start = time.perf_counter()
    return work(*given), 1000 * (time.perf_counter() - start)


def search(desk, item, subset):
    """From the probe's hashes to the verdict."""
    matcher, person = desk.engine.matcher, item.row.person
    probe = {trait: matcher.scorer.hash(trait, item.embeddings[trait]) for trait in subset}
    shortlist, ranking = timed(desk._models.index().shortlist, probe, Policy.ANY)
    finding, deciding = timed(nearest, matcher, shortlist, probe, matcher.rule(people=arguments.people))
    return Search(person, probe, person in shortlist, finding.verdict.person, ranking + deciding)


if not arguments.gallery.exists():
    build()
start = time.perf_counter()
with Desk.open(arguments.gallery, arguments.models, passphrase=PASSPHRASE) as desk:
    if arguments.cold:
        desk.identify(**rows[1].images)
        ready = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        whole = np.median([timed(lambda: desk.identify(**rows[1].images))[1] for _ in range(15)])
        print(f"ready in {ready:.1f} s and {peak:.2f} GB; files to verdict {whole:.0f} ms")
        sys.exit()
    subprocess.run([sys.executable, *sys.argv, "--cold"], check=True)

    enrolled = {}
    for person in {row.person for row in rows}:
        if found := desk.gallery.people.find(person):
            enrolled[person] = {sample.origin for sample in desk.gallery.people.samples(found.key)}
    encoded = encode_rows(desk.engine.encoder, rows, tuple(Trait), keep=lambda sample: sample.origin)
    later = [
        item
        for item in encoded
        if not item.failures and item.kept[Trait.LEFT] not in enrolled.get(item.row.person, item.kept.values())
    ]
    flat, codes = (
        faiss.IndexBinaryFlat(512),
        np.random.default_rng(0).integers(256, size=(arguments.people, 64), dtype=np.uint8),
    )
    flat.add(codes)
    strangers = encode_rows(desk.engine.encoder, read_manifest(arguments.data / "validation.csv")[::5], tuple(Trait))
    desk._models.index().enrolments()

    print("| traits | searches | time | faiss | ratio | for a stranger | matched | wrongly | same first hit |")
    for subset in SUBSETS:
        results = [search(desk, item, subset) for item in later]
        unknown = [search(desk, item, subset) for item in strangers]
        # faiss's threads spin after a search, so it is timed apart.
        peer = np.median([timed(flat.search, codes[[number]], 10)[1] for number in range(100)])
        time.sleep(1)
        lost = [one for one in results if not one.listed]
        in_full = first_in_full(desk, [one.probe for one in lost], subset)
        missed = sum(one.person == first for one, first in zip(lost, in_full, strict=True))
        matched = sum(one.found == one.person for one in results)
        wrong = sum(one.found is not None for one in results + unknown) - matched
        ours, for_stranger = (np.median([one.time for one in each]) for each in (results, unknown))
        cells = [", ".join(subset), len(later), f"{ours:.1f} ms", f"{peer:.1f} ms", f"{ours / peer:.1f}×"]
        cells += [f"{for_stranger:.1f} ms", f"{matched / len(later):.1%}", wrong, f"{1 - missed / len(later):.2%}"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
