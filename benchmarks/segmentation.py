"""Intersection over union of the segmenter's masks with the published ones. An eye that is not found scores 0."""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from station.capture.images import read_image
from station.errors import CaptureError
from station.pipeline.geometry import warp
from station.pipeline.iris.locate import locate
from station.pipeline.iris.segmenter import Segmenter
from station.support import assets
from station.training.iris_labels import read_mask
from station.training.lists import read_list

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="folder with test-segmentation.csv")
data = parser.parse_args().data

segmenter = Segmenter.load(assets.MODELS / "iris-segmenter.safetensors")
overlaps = defaultdict(list)
for row in read_list(data, "test-segmentation"):
    image = read_image(data / row["image"])
    truth = read_mask(data / row["mask"], image)
    try:
        eye = locate(segmenter, image)
        ours = warp(eye.outline.usable.astype(np.uint8), eye.to_frame, truth.shape[::-1], cv2.BORDER_CONSTANT) > 0
    except CaptureError:
        ours = np.zeros_like(truth)
    for group in ("all", row["image"].partition("/")[0]):
        overlaps[group].append((ours & truth).sum() / (ours | truth).sum())
for group, values in overlaps.items():
    print(f"{group}: mean IoU {np.mean(values):.4f} over {len(values)} images, {values.count(0)} not found")
