"""Times through the API and the command line, on drawn people and galleries of generated ones."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from crowd import PASSPHRASE, fill

from station.capture.manifest import read_manifest
from station.desk import Desk
from station.domain.packs import PACKS
from station.domain.traits import Trait
from station.evaluation.pairs import encode_rows
from station.gui.demo.script import enroll_drawn
from station.synthetic.people import CAST, export

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pack", choices=PACKS, required=True)
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
parser.add_argument("--bulk", type=Path, nargs="*", default=[], help="manifests to evaluate and import")
parser.add_argument("--people", type=int, nargs="*", default=[1000, 100_000], help="sizes of gallery, rising")
arguments = parser.parse_args()


def seconds(work):
    """On the clock; and of the processor, with those of the commands that `work` runs."""

    def now():
        return np.array([time.perf_counter(), time.process_time() + sum(os.times()[2:4])])

    start = now()
    work()
    return now() - start


def report(label, work, runs=15):
    work()
    clock, processor = 1000 * np.median([seconds(work) for _ in range(runs)], axis=0)
    print(f"{label:50}{clock:8.0f} ms, and {processor:.0f} ms of the processor", flush=True)


def report_rate(label, rows, work):
    clock, processor = seconds(work)
    print(f"{label:50}{rows / clock:8.1f} rows a second, and {1000 * processor / rows:.0f} ms a row", flush=True)


with tempfile.TemporaryDirectory() as scratch:
    gallery, person = Path(scratch) / "gallery.db", CAST[0]
    export([person], Path(scratch))
    files = {trait: f"{scratch}/{person.id}/{trait}-4.png" for trait in Trait}
    command = [sys.executable, "-m", "station", "--gallery", gallery]
    command += ["--models", arguments.models] if arguments.models else []
    visit = [part for trait, path in files.items() for part in (f"--{trait}", path)]

    def run(*words, check=True):
        subprocess.run(
            [*command, *words], check=check, capture_output=True, env=os.environ | {"STATION_PASSPHRASE": PASSPHRASE}
        )

    for manifest in arguments.bulk:
        rows = read_manifest(manifest)
        with Desk.create(gallery, arguments.models, passphrase=PASSPHRASE, pack=arguments.pack) as desk:
            desk.engine.warm_up()
            encoding = partial(encode_rows, desk.engine.encoder, rows, tuple(Trait))
            report_rate(f"API: only encode {manifest.stem}", len(rows), encoding)
        for words in (["evaluate", manifest], ["import", manifest, "--consent"]):
            report_rate(f"command: {words[0]} {manifest.stem}", len(rows), partial(run, *words, check=False))
        gallery.unlink()

    with Desk.create(gallery, arguments.models, passphrase=PASSPHRASE, pack=arguments.pack) as desk:
        for one in CAST[:2]:
            enroll_drawn(desk, one)
        report("API: face, file to sample", lambda: desk.capture("face", files["face"]))
        report("API: 640×480 eye, file to sample", lambda: desk.capture("left", files["left"]))
        report("API: face and both eyes, files to verdict", lambda: desk.verify(person.id, **files))
        report("command: --help", lambda: run("--help"), 5)
        report("command: list", lambda: run("list"), 5)
        report("command: verify, from a cold start", lambda: run("verify", person.id, *visit), 3)
        for total in arguments.people:
            fill(desk, total)
            report(f"API: verify, {total:,} enrolled", lambda: desk.verify(person.id, **files), 5)
            report(f"API: identify, {total:,} enrolled", lambda: desk.identify(**files), 3)
            report(f"command: identify, cold, {total:,} enrolled", lambda: run("identify", *visit), 1)
            leaving = iter(desk.people()[:4])
            report(f"API: erase, {total:,} enrolled", lambda leaving=leaving: desk.erase(next(leaving).id), 3)
