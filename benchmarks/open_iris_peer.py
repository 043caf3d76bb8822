"""Runs in open-iris's own environment, for `peers.py`. Each line in is a job, and each line out is its timing.

open-iris's segmenter is replaced by class maps from a file, and reading those is not timed.
"""

import json
import sys
import time

import cv2
import iris
import numpy as np


class GivenMaps(iris.Algorithm):
    maps = None

    def run(self, image):
        return iris.SegmentationMap(predictions=GivenMaps.maps, index2class=dict(enumerate(CLASSES)))


CLASSES = ("eyeball", "iris", "pupil", "eyelashes")
cv2.setNumThreads(1)
config = iris.IRISPipeline.load_config(None)
config["pipeline"][0]["algorithm"] = {"class_name": "__main__.GivenMaps", "params": {}}
pipeline, matcher, enrolled = iris.IRISPipeline(config), iris.HammingDistanceMatcher(), {}

for line in sys.stdin:
    job = json.loads(line)
    GivenMaps.maps = np.load(job["maps"]).astype(np.float32)
    start = time.process_time()
    image = iris.IRImage(img_data=cv2.imread(job["image"], cv2.IMREAD_GRAYSCALE), eye_side=job["side"])
    template, distance = pipeline(image)["iris_template"], None
    encoded = time.process_time()
    if template and job["eye"] in enrolled:
        distance = matcher.run(template, enrolled[job["eye"]])
    elif template:
        enrolled[job["eye"]] = template
    print(json.dumps({"encode": encoded - start, "all": time.process_time() - start, "distance": distance}), flush=True)
