"""Checks that CUDA decides as the CPU does on every pair of a manifest's rows, and times both devices.

The manifest needs the face and both eyes, as the one that `station demo --export DIR` writes has. A crop is what a
network sees: a 112×112 face or an unwrapped iris. Each starts in the host's memory, and each distance ends there.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from station.capture.manifest import read_manifest
from station.domain.packs import PACKS
from station.domain.traits import Trait, eyes_of
from station.evaluation.pairs import compare_all, encode_rows
from station.mdhnd.matcher import Matcher
from station.pipeline.encoder import Encoder, network_input
from station.runtime.hardware import device
from station.runtime.model_files import ModelFiles

EVERY, AS_IN_THE_PAPER = tuple(Trait), (Trait.FACE, Trait.LEFT)


def seconds(work, runs):
    """The median, after a first run that is not counted."""
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def from_crops(encoder, matcher, crops, template):
    """Each visit's calibrated distance from one template, before decoding."""
    embeddings = {eye: encoder.eyes.network.resident(crops[eye])[0] for eye in eyes_of(crops)}
    embeddings[Trait.FACE] = encoder.faces.network(crops[Trait.FACE])[0][:, None]
    return matcher.before_decoding(template[None], matcher.scorer.hashed(embeddings), tuple(crops))


def time_crops(encoder, matcher, encoded, subset, batch):
    whole = [item for item in encoded if not item.failures]
    template = matcher.scorer.template({trait: [one] for trait, one in whole[0].probe(matcher.scorer).items()}, subset)
    many = {trait: np.stack([whole[row % len(whole)].kept[trait] for row in range(batch)]) for trait in subset}
    one = {trait: each[1:2] for trait, each in many.items()}
    alone = seconds(lambda: from_crops(encoder, matcher, one, template), 50)
    together = seconds(lambda: from_crops(encoder, matcher, many, template), 5)
    print(
        f"  {', '.join(subset)}: crops to distance {1000 * alone:.2f} ms, "
        f"or {batch / together:,.0f} visits a second in batches of {batch}"
    )


def measure(files, pack, rows, batch):
    print(device())
    encoder, matcher = Encoder(files, pack), Matcher(files, pack)
    encoded = encode_rows(encoder, rows, EVERY, keep=network_input)
    for subset in (AS_IN_THE_PAPER, EVERY):
        time_crops(encoder, matcher, encoded, subset, batch)
    encoding = seconds(lambda: encode_rows(encoder, rows, EVERY), 1)
    comparing = seconds(lambda: compare_all(matcher, encoded), 1)
    print(f"  files to checked samples: {len(rows) / encoding:,.0f} rows a second")
    print(f"  all pairs, with decoding: {len(rows) ** 2 / comparing:,.0f} a second", flush=True)
    return *compare_all(matcher, encoded), [(item.failures, item.refusals) for item in encoded]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--pack", choices=PACKS, required=True)
    parser.add_argument("--models", type=Path, help="folder with the opencv pack")
    parser.add_argument("--batch", type=int, default=512)
    arguments = parser.parse_args()
    work = ModelFiles(arguments.models), arguments.pack, read_manifest(arguments.manifest)

    distances, accepted, gate = measure(*work, arguments.batch)
    if not device().cuda:
        sys.exit(f"There is no working CUDA device to compare with the CPU. {device().failure}")
    device().cuda = None
    cpu_distances, cpu_accepted, cpu_gate = measure(*work, batch=8)
    differences = np.abs(distances - cpu_distances)
    print(f"rows on which the gate differs: {sum(map(tuple.__ne__, gate, cpu_gate, strict=True))} of {len(gate):,}")
    print(f"decisions that differ: {(accepted != cpu_accepted).sum()} of {accepted.size:,}")
    print(f"distances differ by {np.nanmedian(differences):.7f} at the median, {np.nanmax(differences):.5f} at most")


if __name__ == "__main__":
    main()
