"""Identification in a large gallery, beside a faiss flat scan of as many 512-bit codes. Needs `pip install faiss-cpu`.

The people of three test lists are enrolled from their first rows, among generated people whose hashes spread as those
of the train lists do. Every other row is searched for. Generated people have no crops, and get their templates only
once a search has shortlisted them, before anything is timed. The gallery is kept, and takes about 1 GB for a million.
"""

import argparse
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import faiss
import numpy as np
from crowd import PASSPHRASE, Crowd, fill

from station.capture.manifest import Row, read_manifest
from station.desk import Desk
from station.domain.policy import Policy
from station.domain.traits import Trait, eyes_of
from station.errors import StationError
from station.evaluation.pairs import encode_rows
from station.mdhnd.search import nearest
from station.support.arrays import upright_turn
from station.training.lists import read_list

LISTS = ("test-desk", "test-wild", "test-hard")
SUBSETS = (tuple(Trait), (Trait.FACE, Trait.LEFT), eyes_of(Trait), (Trait.LEFT,))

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
    return np.array([upright_turn(one) for item in encoded for one in item.embeddings.values()])


def crowd_for(engine):
    faces = examples(engine.encoder, "train-face", "face", Trait.FACE, 60)
    eyes = examples(engine.encoder, "train-iris", "image", Trait.LEFT, 7)
    return Crowd(engine.matcher, {Trait.FACE: faces, Trait.LEFT: eyes, Trait.RIGHT: eyes})


def build():
    with Desk.create(arguments.gallery, arguments.models, passphrase=PASSPHRASE, pack="opencv") as desk:
        for row in rows:
            if not desk.gallery.people.find(row.person):
                with suppress(StationError):
                    images = {trait: [path] for trait, path in row.images.items()}
                    desk.enroll(row.person, consent=True, allow_duplicate="the lists overlap", **images)
        fill(desk, arguments.people, crowd=crowd_for(desk.engine), templates=False)


def timed(work, *given):
    """The result; and the milliseconds on the clock, and of the processor."""
    clock, processor = time.perf_counter(), time.process_time()
    return work(*given), 1000 * np.array([time.perf_counter() - clock, time.process_time() - processor])


class Searches:
    def __init__(self, desk):
        self.desk, self.matcher, self.index = desk, desk.engine.matcher, desk._models.index()
        self.rule, self.crowd = self.matcher.rule(people=arguments.people), crowd_for(desk.engine)

    def probes(self, items, subset):
        return [{trait: self.matcher.scorer.hash(trait, item.embeddings[trait]) for trait in subset} for item in items]

    def shortlist(self, probe):
        return self.index.shortlist(probe, Policy.ANY, rule=self.rule)

    def prepare(self, probes):
        """Gives their templates to the generated people whom these probes shortlist."""
        people = self.desk.gallery.people
        while bare := {who: held for one in probes for who, held in self.shortlist(one).items() if len(held) == 1}:
            records = self.crowd.templates([int(who.partition("-")[2]) for who in bare])
            with self.desk.gallery.transaction():
                for row, (who, sketch) in enumerate(bare.items()):
                    templates = {subset: each[row].tobytes() for subset, each in records.items()}
                    people.set_templates(people.find(who).key, self.matcher.digest, sketch | templates)

    def find(self, probe):
        """From the probe's hashes to the verdict."""
        return nearest(self.matcher, self.shortlist(probe), probe, self.rule).verdict.person

    def would_match(self, person, probe):
        templates = self.index.templates(self.desk.gallery.people.find(person).key)
        return nearest(self.matcher, {person: templates}, probe, self.rule).verdict.matched


def first_search():
    start = time.process_time()
    with Desk.open(arguments.gallery, arguments.models, passphrase=PASSPHRASE) as desk:
        desk.identify(**rows[1].images)
        ready = time.process_time() - start
        # The peak that getrusage gives would be that of the parent.
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 2**20
        whole = np.median([timed(lambda: desk.identify(**rows[1].images))[1][1] for _ in range(15)])
        print(f"Of the processor: ready in {ready:.1f} s and {peak:.2f} GB; files to verdict {whole:.0f} ms")


def later_rows(desk):
    """Those of enrolled people, but for the row from which each was enrolled."""
    enrolled = {}
    for person in {row.person for row in rows}:
        if found := desk.gallery.people.find(person):
            enrolled[person] = {sample.origin for sample in desk.gallery.people.samples(found.key)}
    encoded = encode_rows(desk.engine.encoder, rows, tuple(Trait), keep=lambda sample: sample.origin)
    return [
        item
        for item in encoded
        if not item.failures and item.kept[Trait.LEFT] not in enrolled.get(item.row.person, item.kept.values())
    ]


def measure(desk):
    searches, later = Searches(desk), later_rows(desk)
    strangers = encode_rows(desk.engine.encoder, read_manifest(arguments.data / "validation.csv")[::5], tuple(Trait))
    flat = faiss.IndexBinaryFlat(512)
    flat.add(codes := np.random.default_rng(0).integers(256, size=(arguments.people, 64), dtype=np.uint8))
    print(f"{len(later)} searches and {len(strangers)} strangers. Milliseconds on the clock / of the processor.")
    print("| traits | time | for a stranger | faiss | matched | wrongly | lost by the search |")
    for subset in SUBSETS:
        known, unknown = searches.probes(later, subset), searches.probes(strangers, subset)
        searches.prepare(known + unknown)
        found, ours = zip(*(timed(searches.find, probe) for probe in known), strict=True)
        mistaken, for_strangers = zip(*(timed(searches.find, probe) for probe in unknown), strict=True)
        # faiss's threads spin after a search, so it is timed apart.
        peer = [timed(flat.search, codes[[number]], 10)[1] for number in range(100)]
        time.sleep(1)
        trials = zip(later, known, found, strict=True)
        missed = [(item.row.person, probe) for item, probe, who in trials if who != item.row.person]
        matched = len(later) - len(missed)
        cells = [", ".join(subset)]
        cells += ["{:.1f} / {:.1f}".format(*np.median(times, axis=0)) for times in (ours, for_strangers, peer)]
        cells += [f"{matched / len(later):.1%}", sum(who is not None for who in found + mistaken) - matched]
        print("|", " | ".join(map(str, [*cells, sum(searches.would_match(*one) for one in missed)])), "|", flush=True)


if arguments.cold:
    first_search()
    sys.exit()
if not arguments.gallery.exists():
    build()
with Desk.open(arguments.gallery, arguments.models, passphrase=PASSPHRASE) as opened:
    measure(opened)
subprocess.run([sys.executable, *sys.argv, "--cold"], check=True)
