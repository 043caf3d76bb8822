"""Passes from end to end, through the desk and the command, in a new gallery: whom they admit, and the CPU time.

Each person's first three rows make their pass. It is tried by their next three rows, by the next person, and by their
own face with that person's eyes. An image that the quality gate refuses is left out of a pass, and loses a try.
"""

import argparse
import os
import resource
import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

from station.capture.manifest import read_manifest
from station.desk import Desk
from station.domain.packs import PACKS
from station.domain.traits import Trait
from station.errors import CaptureError, EnrolmentError

SAMPLES = TRIES = 3
COMMAND_RUNS = 3

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifests", type=Path, nargs="+")
parser.add_argument("--pack", choices=PACKS, required=True)
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
arguments = parser.parse_args()
seconds = defaultdict(list)


def timed(name, call, *given, **more):
    started = time.process_time()
    result = call(*given, **more)
    seconds[name].append(time.process_time() - started)
    return result


def issued(desk, rows, badge):
    images = {trait: [row[trait] for row in rows] for trait in Trait}
    with suppress(CaptureError):
        return timed("issue, nine files to a PNG", desk.passes.issue, "Visitor", consent=True, out=badge, **images)
    captured = {trait: desk.engine.capture_many([(trait, one) for one in each]) for trait, each in images.items()}
    usable = {trait: [one for one in each if not isinstance(one, Exception)] for trait, each in captured.items()}
    return desk.passes.issue("Visitor", consent=True, out=badge, **usable) if all(usable.values()) else None


def matched(desk, name, shown, images):
    """None if an image is refused."""
    with suppress(CaptureError):
        return timed(name, desk.passes.verify, shown, **images).matched
    return None


def measure(desk, manifest, badge):
    rows, counts = defaultdict(list), Counter()
    for row in read_manifest(manifest):
        rows[row.person].append(row.images)
    people = list(rows.values())
    for own, other in zip(people, people[1:] + people[:1], strict=True):
        counts["people"] += 1
        try:
            made = issued(desk, own[:SAMPLES], badge)
        except EnrolmentError as refusal:
            counts[f"no pass: {refusal.code}"] += 1
            continue
        if not made:
            counts["no pass: a trait has no usable image"] += 1
            continue
        tries = own[SAMPLES : SAMPLES + TRIES]
        counts["holders admitted"] += any(matched(desk, "verify, holder", made.text, one) for one in tries)
        timed("reading the badge's PNG", desk.passes.seen_in, badge)
        for kind, images in (("strangers", other[0]), ("mixed", other[0] | {Trait.FACE: tries[0][Trait.FACE]})):
            if (admitted := matched(desk, "verify, impostor", made.text, images)) is not None:
                counts.update({f"{kind} compared": 1, f"{kind} admitted": admitted})
    print(f"{manifest.stem}: {dict(counts)}", flush=True)
    return people[0]


def time_commands(gallery, passphrase, own, badge):
    start = [sys.executable, "-m", "station", "--gallery", gallery, "--models", arguments.models or "."]
    enrolled = [part for trait in Trait for part in (f"--{trait}", *(row[trait] for row in own[:SAMPLES]))]
    commands = {
        "issue": ["issue", "--name", "Visitor", "--consent", *enrolled, "--out", badge],
        "verify": ["verify", badge, *(part for trait in Trait for part in (f"--{trait}", own[SAMPLES][trait]))],
    }
    for name, command in list(commands.items()) * COMMAND_RUNS:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        environment = os.environ | {"STATION_PASSPHRASE": passphrase}
        subprocess.run([*start, "pass", *command], env=environment, check=True, stdout=subprocess.DEVNULL)
        seconds[f"station pass {name}"].append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


with tempfile.TemporaryDirectory() as folder:
    gallery, badge, passphrase = Path(folder, "gallery.db"), Path(folder, "badge.png"), secrets.token_urlsafe()
    with Desk.create(gallery, arguments.models, passphrase=passphrase, pack=arguments.pack) as desk:
        desk.warm_up()
        first, *_ = (measure(desk, manifest, badge) for manifest in arguments.manifests)
    time_commands(gallery, passphrase, first, badge)
for name, each in seconds.items():
    print(f"| {name} | {len(each)} | {1000 * np.median(each):.0f} | {1000 * max(each):.0f} |")
