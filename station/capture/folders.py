"""A folder with a subfolder of images for each person, read as the rows of a manifest."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from station.capture.images import is_image
from station.capture.listing import Listing
from station.capture.manifest import KINDS, Row
from station.domain.traits import Trait
from station.errors import InputError
from station.support.language import tr
from station.support.text import tidied

# What operating systems and file servers leave in folders.
_LITTER = re.compile(
    r"\._.*|\.ds_store|\.localized|\.directory|\.trash.*|\.spotlight-v100|\.fseventsd|icon\r|__macosx|@eadir"
    r"|(eh)?thumbs\.db|desktop\.ini|\$recycle\.bin|system volume information|lost\+found",
    re.IGNORECASE,
)
# Subfolders that sort a person's images by kind, beside those that KINDS names.
_EYES = ("eye", "eyes", "iris", "irises")


def list_folder(folder: Path) -> Listing:
    """Every file but litter is a row, or is refused or ignored with a reason. Its place is its path in the folder."""
    listing = Listing()
    for number, (path, problem) in enumerate(_files(folder, (folder.resolve(),)), 1):
        person, *below = (relative := path.relative_to(folder)).parts or (".",)
        place, person, kinds = relative.as_posix(), tidied(person), _kinds(" ".join(below))
        if path.name.startswith("."):
            listing.ignored[place] = tr("It is hidden.")
            continue
        if problem:
            listing.refused[place] = problem
        elif not is_image(path):
            listing.ignored[place] = tr("It is not an image.")
        elif not below:
            listing.refused[place] = tr("The image is in no person's folder. Move it to one.")
        elif person.lower() in ("frame", *Trait):
            listing.refused[place] = tr("The folder is named for a trait, not a person. Import the folder above.")
        elif len(kinds) != 1:
            listing.refused[place] = tr(
                "It is not clear what this shows. Put one of face, left, right or frame in its name or its folder's."
            )
        else:
            traits = Trait if kinds == {"frame"} else map(Trait, kinds)
            listing.rows[place] = Row(number, person, "", dict.fromkeys(traits, path), kinds == {"frame"})
            continue
        if kinds or place in listing.refused:
            listing.unread[person].append(place)
    if not listing.rows and not listing.refused:
        raise InputError(tr("{path} holds no images. Give a folder with a subfolder for each person.", path=folder))
    _refuse_folders_of_people(listing)
    return listing


def _kinds(text: str) -> set[str]:
    return {KINDS[word] for word in re.findall("[a-z]+", text.lower()) if word in KINDS}


def _files(folder: Path, above: tuple[Path, ...]) -> Iterator[tuple[Path, str | None]]:
    """In order of name and through links, each with what keeps it from being read. Hidden folders are not entered."""
    try:
        paths = sorted(path for path in folder.iterdir() if not _LITTER.fullmatch(path.name))
        folders = set(filter(Path.is_dir, paths))
    except OSError as error:
        yield folder, tr("Cannot read the folder: {cause}. Check its permissions.", cause=error.strerror)
        return
    for path in paths:
        if path not in folders or path.name.startswith("."):
            yield path, None if path.is_file() else tr("This is a broken link, or no plain file. Mend or remove it.")
        elif path.resolve() in above:
            yield path, tr("The link leads back to a folder above it. Remove it.")
        else:
            yield from _files(path, (*above, path.resolve()))


def _refuse_folders_of_people(listing: Listing) -> None:
    """Subfolders may be one person's sittings, but only if they share a trait by which that can be checked."""
    sittings: dict[str, dict[tuple[str, ...], set[Trait]]] = defaultdict(lambda: defaultdict(set))
    for place, row in listing.rows.items():
        sitting = tuple(part for part in place.split("/")[1:-1] if not _kinds(part) and part.lower() not in _EYES)
        sittings[row.person][sitting] |= row.images.keys()
    untied = {person for person, each in sittings.items() if not set.intersection(*each.values())}
    for place in [place for place, row in listing.rows.items() if row.person in untied]:
        listing.refused[place] = tr(
            "The subfolders of {folder} may be different people. If so, import that folder; if not, merge them.",
            folder=listing.rows.pop(place).person,
        )
