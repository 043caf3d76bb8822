"""How often `split` gives both eyes of a composite frame on the right sides, and how long it takes.

Each frame is a real face, in grey, wearing two real infrared eyes. A side is right if its close-up is centred on the
iris that was set in there, and the encoder reads it.
"""

import argparse
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from station.capture.images import read_image
from station.capture.manifest import read_manifest
from station.domain.packs import PACKS
from station.domain.traits import Trait
from station.errors import CaptureError
from station.pipeline.encoder import Encoder
from station.pipeline.geometry import grey
from station.pipeline.iris.locate import locate
from station.pipeline.iris.segmenter import Segmenter
from station.pipeline.one_frame import split
from station.runtime.model_files import ModelFiles
from station.support import assets
from station.synthetic.canvas import photographed
from station.synthetic.frames import Pose, compose

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("faces", type=Path, help="folder of frontal portraits")
parser.add_argument("manifests", type=Path, nargs="+", help="manifests whose rows give the eyes")
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
arguments = parser.parse_args()

# How far down the frame the eyes lie. The lower they are, the less of the face shows.
FRAMINGS = {"whole face": (0.22, 0.36), "cut near the mouth": (0.4, 0.6), "cut at the nose or above": (0.6, 0.85)}
SIDES = (Trait.LEFT, Trait.RIGHT)

files = ModelFiles(arguments.models)
encoders = {pack: Encoder(files, pack) for pack in PACKS if files.at_hand(pack)}
segmenter = Segmenter.load(assets.MODELS / "iris-segmenter.safetensors")
portraits = [read_image(path) for path in sorted(arguments.faces.iterdir())]
faces = [(grey(image), encoders["builtin"].faces.detect(image)[0]) for image in portraits]
for encoder in encoders.values():
    encoder.load()


def with_limbus(path):
    image = read_image(path)
    eye = locate(segmenter, image)
    return image, eye.limbus


def shows(encoder, frame, side, close_up, iris):
    """Whether the middle of a close-up is, pixel for pixel, a part of the frame near the centre of this iris."""
    encoder.read(side, close_up)
    reach = 2 * round(iris.radius / 4)
    middle = cv2.getRectSubPix(close_up, (33, 33), (close_up.shape[1] // 2, close_up.shape[0] // 2))
    near = cv2.getRectSubPix(frame, (33 + reach, 33 + reach), (round(iris.x), round(iris.y)))
    return (np.lib.stride_tricks.sliding_window_view(near, middle.shape) == middle).all(axis=(2, 3)).any()


random, results = np.random.default_rng(0), defaultdict(list)
rows = [row for manifest in arguments.manifests for row in read_manifest(manifest)]
for row, (face, landmarks), framing in zip(rows, cycle(faces), cycle(FRAMINGS)):
    middle = (random.uniform(0.4, 0.6), random.uniform(*FRAMINGS[framing]))
    pose = Pose(middle, random.uniform(-10, 10), random.uniform(0.8, 1.15))
    picture, irises = compose(face, landmarks, {side: with_limbus(row.images[side]) for side in SIDES}, pose)
    frame = photographed(random, picture)
    for pack, encoder in encoders.items():
        images, clock, processor = {}, time.perf_counter(), time.process_time()
        try:
            images = split(encoder, frame)
            seconds = time.perf_counter() - clock, time.process_time() - processor
            right = all(side in images and shows(encoder, frame, side, images[side], irises[side]) for side in SIDES)
        except CaptureError:
            seconds, right = (time.perf_counter() - clock, time.process_time() - processor), False
        if not right:
            print(f"missed with {pack}: line {row.line}, {framing}; found {', '.join(images) or 'nothing'}")
        for group in (framing, "all"):
            results[pack, group].append((right, Trait.FACE in images, *seconds))

for (pack, group), outcomes in sorted(results.items()):
    right, with_face, wall, processor = np.array(outcomes).T
    print(
        f"{pack}, {group}: both eyes {right.sum():.0f} of {len(right)} ({right.mean():.1%}), "
        f"face {with_face.sum():.0f}; "
        f"CPU ms median {1000 * np.median(processor):.0f}, most {1000 * processor.max():.0f}; "
        f"wall ms median {1000 * np.median(wall):.0f}, 99th percentile {1000 * np.quantile(wall, 0.99):.0f}"
    )
