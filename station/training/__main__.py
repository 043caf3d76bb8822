"""The command that runs one recipe."""

import logging
from pathlib import Path

import click

from station.domain.packs import PACKS
from station.training import (
    decoder,
    decoder_tuning,
    face_detector,
    face_encoder,
    face_inspector,
    hashing,
    iris_encoder,
    iris_segmenter,
)
from station.training.calibration import calibrate
from station.training.classic import fit_classic
from station.training.loop import RecipeFolders
from station.training.virtual_people import write_manifest

# In the order that they depend on each other, with the steps behind the shipped weights.
RECIPES = {
    "face-encoder": (face_encoder.train, 11000),
    "face-detector": (face_detector.train, 10000),
    "face-inspector": (face_inspector.train, 4000),
    "iris-segmenter": (iris_segmenter.train, 39000),
    "iris-encoder": (iris_encoder.train, 14000),
    "hashing": (hashing.train, 300),
    "decoder": (decoder.train, 300),
    "decoder-tuning": (decoder_tuning.train, 100),
}
CALIBRATIONS = {f"calibration-{pack}": pack for pack in PACKS}
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("recipe", type=click.Choice([*RECIPES, *CALIBRATIONS, "classic", "virtual-people"]))
@click.option("--data", type=FOLDER, required=True, help="Folder with the train and validation lists.")
@click.option("--work", type=FOLDER, required=True, help="Folder for caches and checkpoints; a run resumes from it.")
@click.option("--models", type=FOLDER, required=True, help="Folder that the weights are read from and written to.")
@click.option("--steps", type=click.IntRange(min=1), help="Steps of training, if not those of the shipped weights.")
@click.option(
    "--without",
    default="",
    metavar="SENSOR",
    help="An iris set's folder, for the iris-encoder and hashing recipes to leave out.",
)
@click.option(
    "--portraits",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="For a calibration: a further studio's portraits, named PERSON-anything.jpg.",
)
def main(
    recipe: str, data: Path, work: Path, models: Path, steps: int | None, without: str, portraits: Path | None
) -> None:
    """Train one of the station's weight files, or join the train lists into a manifest in the work folder."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("station").setLevel(logging.INFO)
    space = RecipeFolders(data, work, models, without)
    models.mkdir(parents=True, exist_ok=True)
    if recipe == "virtual-people":
        click.echo(write_manifest(space))
    elif recipe == "classic":
        fit_classic(space)
    elif recipe in CALIBRATIONS:
        calibrate(space, CALIBRATIONS[recipe], portraits)
    else:
        train, usual_steps = RECIPES[recipe]
        train(space, steps or usual_steps)


if __name__ == "__main__":
    main()
