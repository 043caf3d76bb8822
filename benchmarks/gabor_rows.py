"""The Gabor rows of the MDHND paper's Table II: rank-1 accuracy at each length, fitted on the train lists alone."""

import argparse
from pathlib import Path

from station.capture.manifest import read_manifest
from station.evaluation.identification import Searches
from station.evaluation.matchers import Setup
from station.evaluation.rates import people_of
from station.papers.classic.gabor import FUSERS, PAPER_GRIDS, gabor_distances, gabor_points
from station.papers.classic.reading import NormalisedRows
from station.runtime.model_files import ModelFiles
from station.support import assets
from station.training.classic import PACK, gabor_training, training_images
from station.training.loop import RecipeFolders

LENGTHS, COMPONENTS = (63, 127, 255, 511), 600

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="folder with the train lists and test-paper.csv")
parser.add_argument("work", type=Path, help="folder for caches")
arguments = parser.parse_args()

training = training_images(RecipeFolders(arguments.data, arguments.work, assets.MODELS))
components, virtual = gabor_training(training, PAPER_GRIDS, COMPONENTS)
rows = read_manifest(arguments.data / "test-paper.csv")
reading = NormalisedRows.of(Setup(ModelFiles(), PACK), rows, tuple(components))
points = gabor_points(reading.images, components, PAPER_GRIDS)
print(f"fitted on {len(set(virtual[2]))} virtual people; {len(reading.failures)} test images failed to encode")
for name, fuser in FUSERS.items():
    searches = (Searches.of(gabor_distances(fuser(*virtual, length), points), people_of(rows)) for length in LENGTHS)
    print(f"| {name} | {' | '.join(f'{100 * search.cmc(1)[0]:.2f}' for search in searches)} |")
