"""A folder with a subfolder of images for each person, read as the rows of a manifest."""

import re
from pathlib import Path

from station.capture.images import images_in
from station.capture.manifest import Row
from station.errors import InputError
from station.language import tr
from station.text import tidied
from station.traits import Trait

_WORDS = {"face": "face", "left": "left", "l": "left", "right": "right", "r": "right", "frame": "frame"}


def read_folder(folder: Path) -> tuple[dict[str, Row], dict[str, str]]:
    """A row for each image, and for each image that is unclear the reason; both by the image's path in the folder."""
    rows, unclear = {}, {}
    for number, path in enumerate(images_in(folder), 1):
        place = path.relative_to(folder)
        person, *below = place.parts
        kinds = {_WORDS[word] for word in re.findall("[a-z]+", " ".join(below).lower()) if word in _WORDS}
        if not below:
            unclear[place.as_posix()] = tr("The image is in no person's folder. Move it to one.")
        elif len(kinds) != 1:
            unclear[place.as_posix()] = tr(
                "It is not clear what this shows. Put one of face, left, right or frame in its name or its folder's."
            )
        else:
            traits = Trait if kinds == {"frame"} else map(Trait, kinds)
            rows[place.as_posix()] = Row(number, tidied(person), "", dict.fromkeys(traits, path), kinds == {"frame"})
    if not rows and not unclear:
        raise InputError(tr("{path} holds no images. Give a folder with a subfolder for each person.", path=folder))
    return rows, unclear
