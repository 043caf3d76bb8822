"""Checks that CUDA decides as the CPU does, and times it from normalised crops to a distance.

It uses the pairs of a manifest with the face and both eyes, such as the one that `station demo --export DIR` writes.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

from station.capture.manifest import read_manifest
from station.domain.packs import PACKS
from station.domain.traits import Trait
from station.evaluation.pairs import desk_scores, encode_rows
from station.mdhnd.matcher import Matcher
from station.pipeline.encoder import Encoder, network_input
from station.runtime.hardware import device
from station.runtime.model_files import ModelFiles

BATCH = 256

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifest", type=Path)
parser.add_argument("--pack", choices=PACKS, required=True)
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
arguments = parser.parse_args()
files, rows, every = ModelFiles(arguments.models), read_manifest(arguments.manifest), tuple(Trait)


def seconds(work, runs):
    work()
    start = time.perf_counter()
    for _ in range(runs):
        work()
    return (time.perf_counter() - start) / runs


def measure():
    encoder, matcher = Encoder(files, arguments.pack), Matcher(files, arguments.pack)
    encoder.load()
    start = time.perf_counter()
    encoded = encode_rows(encoder, rows, every, keep=network_input)
    rate = len(rows) / (time.perf_counter() - start)
    first = next(item for item in encoded if not item.failures)
    template = matcher.scorer.template({trait: [one] for trait, one in first.probe(matcher.scorer).items()}, every)

    def distances(count):
        hashes = {}
        for trait, crop in first.kept.items():
            network = encoder.faces.network if trait is Trait.FACE else encoder.eyes.network
            embeddings = network(np.repeat(crop[None], count, axis=0))[0]
            hashes[trait] = matcher.scorer.hash(trait, embeddings.reshape(count, -1, embeddings.shape[-1]))
        probes = [{trait: each[row] for trait, each in hashes.items()} for row in range(count)]
        return matcher.before_decoding(template[None], probes, every)

    one, many = seconds(lambda: distances(1), 30), seconds(lambda: distances(BATCH), 2)
    print(f"{device()}: crops to distance {1000 * one:.1f} ms, or {BATCH / many:,.0f} visits a second in batches;")
    print(f"  files to embeddings {rate:.0f} rows a second")
    return desk_scores(matcher, encoded)


first = measure()
if not device().cuda:
    sys.exit("There is no working CUDA device to compare with the CPU.")
device().cuda = None
second = measure()
print(f"decisions that differ: {(first.accepted != second.accepted).sum()} of {first.accepted.size:,}")
print(f"largest difference of a distance: {np.nanmax(np.abs(first.distances - second.distances)):.5f}")
