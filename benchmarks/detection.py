"""How often the builtin detector finds the face. In a still, it must be the subject that YuNet finds."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from station.capture.images import read_image
from station.capture.manifest import read_manifest
from station.pipeline.face.align import face_size
from station.pipeline.face.reader import FaceReader
from station.pipeline.geometry import colour
from station.runtime.model_files import ModelFiles

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="folder with the test lists")
parser.add_argument("clips", type=Path, help="folder of videos that show one face throughout")
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
arguments = parser.parse_args()

ours, yunet = (FaceReader(ModelFiles(arguments.models), pack).detect for pack in ("builtin", "opencv"))
lists = [read_manifest(arguments.data / f"test-{name}.csv") for name in ("desk", "wild", "hard", "paper")]
misses = []
for path in sorted({row.images["face"] for rows in lists for row in rows}):
    frame = colour(read_image(path))
    subjects = [faces[0] for faces in (ours(frame), yunet(frame)) if len(faces)]
    both = len(subjects) == 2
    misses.append(np.linalg.norm(subjects[0] - subjects[1], axis=1).mean() / face_size(subjects[1]) if both else np.inf)
found = np.array(misses) < 0.3
print(f"stills: {found.sum()} of {len(found)} ({found.mean():.2%}), median landmark gap {np.median(misses):.1%}")

for clip in sorted(arguments.clips.iterdir()):
    video, counts = cv2.VideoCapture(str(clip)), []
    while (frame := video.read()[1]) is not None:
        counts.append(len(ours(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))))
    print(f"{clip.name}: exactly one face in {counts.count(1)} of {len(counts)} frames")
