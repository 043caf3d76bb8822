"""The station beside YuNet, SFace and open-iris, turn by turn on one core, on the first people of a manifest.

open-iris gets our boundaries and masks for free, so its times leave segmentation out and ours do not.
Only visits that both sides complete are counted. Times are the processor's, so other programs disturb them little.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from itertools import groupby, islice
from pathlib import Path

# Before any library counts the cores. The peer's process inherits this.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import cv2
import galois
import numpy as np
import onnx
import onnxruntime
from crowd import PASSPHRASE

from station.capture.manifest import read_manifest
from station.desk import Desk
from station.domain.traits import Trait, eyes_of
from station.errors import StationError
from station.pipeline.face.align import aligned, core
from station.pipeline.geometry import moved
from station.pipeline.marks import boundaries
from station.runtime.model_files import SFACE, YUNET

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifest", type=Path, help="with the face and both eyes")
parser.add_argument("--models", type=Path, required=True, help="folder with the opencv pack")
parser.add_argument("--open-iris", type=Path, required=True, help="Python of an environment with open-iris==1.11.2")
parser.add_argument("--people", type=int, default=15)
arguments = parser.parse_args()

cv2.setNumThreads(1)
model, options = onnx.load(arguments.models / SFACE.name), onnxruntime.SessionOptions()
(data,) = (item for item in model.graph.input if item.name == "data")
model.graph.ClearField("input")
model.graph.input.append(data)
options.intra_op_num_threads, options.log_severity_level = 1, 3
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
sface = onnxruntime.InferenceSession(model.SerializeToString(), options)
yunet = cv2.FaceDetectorYN.create(str(arguments.models / YUNET.name), "", (320, 320), 0.6)
one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
command = [arguments.open_iris, Path(__file__).with_name("open_iris_peer.py")]


def timed(work, *given, **named):
    start = time.process_time()
    return work(*given, **named), time.process_time() - start


def peer_embed(crop):
    return sface.run(None, {"data": core(crop).transpose(2, 0, 1)[None].astype(np.float32)})


def peer_face(path):
    image = cv2.imread(str(path))
    yunet.setInputSize(image.shape[1::-1])
    return peer_embed(aligned(image[..., ::-1].copy(), yunet.detect(image)[1][0, 4:14].reshape(5, 2)))


def class_maps(eye, shape):
    """We do not outline the eyeball, so it is taken to reach from the visible iris to two corners."""
    pupil, limbus = (moved(line, eye.to_frame) for line in boundaries(eye))
    usable = moved(np.argwhere(eye.outline.usable)[:, ::-1], eye.to_frame)
    corners = limbus.mean(axis=0) + np.outer((-1, 1), (np.ptp(limbus[:, 0]), 0))
    hull = cv2.convexHull(np.vstack([usable, corners]).round().astype(np.int32))
    eyeball, iris, hole = (
        cv2.fillPoly(np.zeros(shape, np.uint8), [line.round().astype(np.int32)], 1) for line in (hull, limbus, pupil)
    )
    return np.dstack([eyeball, iris & eyeball, hole & eyeball, np.zeros_like(hole)])


def peer_eye(row, side):
    path = row.images[side]
    np.save(maps := f"{scratch}/maps.npy", class_maps(desk.capture(side, path), cv2.imread(str(path)).shape[:2]))
    print(
        json.dumps({"image": str(path), "maps": maps, "side": side, "eye": row.person + side}),
        file=peer.stdin,
        flush=True,
    )
    return json.loads(peer.stdout.readline())


times, distances, tried = defaultdict(list), [], 0
with (
    tempfile.TemporaryDirectory() as scratch,
    Desk.create(f"{scratch}/g.db", arguments.models, passphrase=PASSPHRASE, pack="opencv") as desk,
    subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=one_thread, text=True) as peer,
):
    for person, rows in islice(groupby(read_manifest(arguments.manifest), lambda row: row.person), arguments.people):
        for turn, row in enumerate(islice(rows, 4)):
            tried += turn > 0
            try:
                eyes = [peer_eye(row, side) for side in eyes_of(Trait)]
                if not turn:
                    desk.enroll(person, consent=True, **{trait: [path] for trait, path in row.images.items()})
                    continue
                _, whole = timed(desk.verify, person, **row.images)
            except StationError:
                continue
            if all(eye["distance"] is not None for eye in eyes):
                distances += [eye["distance"] for eye in eyes]
                face = timed(peer_face, row.images[Trait.FACE])[1]
                crop = desk.capture(Trait.FACE, row.images[Trait.FACE]).crop
                times["one eye, file to embedding"].append(
                    (timed(desk.capture, "left", row.images[Trait.LEFT])[1], eyes[0]["encode"])
                )
                times["face and both eyes, files to verdict"].append((whole, face + sum(eye["all"] for eye in eyes)))
                times["SFace alone"].append(
                    (timed(desk.engine.encoder.faces.embed, crop)[1], timed(peer_embed, crop)[1])
                )

    code, random = desk.engine.matcher.scorer.decoder.code, np.random.default_rng(0)
    reference = galois.BCH(code.length, len(code.generator))
    for sent in code.encode(random.integers(0, 2, (100, len(code.generator)))):
        word = sent ^ (random.permutation(code.length) < code.corrects)
        values = (1 - 2.0 * word[None]) * random.uniform(0.1, 2, code.length)
        (ours,), our_time = timed(desk.engine.matcher.scorer.decoder.decode, values)
        theirs, their_time = timed(reference.decode, galois.GF2(word), output="codeword")
        assert (ours == sent).all() and (theirs == sent).all()
        times["a 511-bit word with 15 errors"].append((our_time, their_time))

print(
    f"{len(distances) // 2} of {tried} visits; open-iris's median genuine distance: {statistics.median(distances):.2f}"
)
for work, pairs in times.items():
    ours, theirs = np.median(pairs, axis=0)
    print(f"{work:40} ours {1000 * ours:5.1f} ms   peer {1000 * theirs:6.1f} ms   {theirs / ours:5.1f}×")
