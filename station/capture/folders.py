"""A folder of images that are named by id, or with a subfolder for each person, read as the rows of a manifest."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from station.capture.columns import IMAGE_FIELDS, KINDS
from station.capture.images import is_image, traits_in
from station.capture.listing import Listing
from station.capture.manifest import Row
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
_KIND = "|".join(KINDS)
# 004001, 004001_left, 004001-face-2 and 004001 (2) all name 004001.
_ID_AND_KIND = re.compile(
    rf"(.+?)([ _-]+(?:{_KIND})(?:[ _-]?(?:eye|iris))?(?:[ _-]+\d+)?)?(?: \(\d+\))?", re.IGNORECASE
)
# As cameras name pictures, and as they are named inside one person's folder.
_NO_ID = re.compile(
    r"(img|dsc[nf]?|pxl|image|photo|picture|screenshot|whatsapp|untitled|face|left|right|frame|eye|iris)([\W_\d].*)?|l|r",
    re.IGNORECASE,
)


def list_folder(folder: Path) -> Listing:
    """Every file but litter is a row, or is refused or ignored with a reason. Its place is its path in the folder."""
    listing = Listing()
    for number, (path, problem) in enumerate(_files(folder, (folder.resolve(),)), 1):
        top, *below = (relative := path.relative_to(folder)).parts or (".",)
        person, kinds = (tidied(top), _kinds(" ".join(below))) if below else _named(tidied(path.stem))
        place = relative.as_posix()
        if path.name.startswith("."):
            listing.ignored[place] = tr("It is hidden.")
            continue
        if problem:
            listing.refused[place] = problem
        elif not is_image(path):
            listing.ignored[place] = tr("It is not an image.")
        else:
            try:
                listing.rows[place] = _row(number, person, path, kinds, loose=not below)
                continue
            except InputError as error:
                listing.refused[place] = str(error)
        if kinds or place in listing.refused:
            listing.unread[person].append(place)
    if not listing.rows and not listing.refused:
        raise InputError(tr("{path} holds no images. Give a folder of photos that are named by id.", path=folder))
    _refuse_strays(listing)
    _refuse_folders_of_people(listing)
    return listing


def _named(stem: str) -> tuple[str, set[str]]:
    """The id in the name of an image that is in no person's folder, and the kind that follows it."""
    named = _ID_AND_KIND.fullmatch(stem)
    return (named[1], _kinds(named[2] or "")) if named else (stem, set())


def _row(number: int, person: str, path: Path, kinds: set[str], loose: bool) -> Row:
    if loose and _NO_ID.fullmatch(person):
        raise InputError(tr("The image's name is no id. Name it by the person's id, or import the folder above."))
    if person.lower() in IMAGE_FIELDS:
        raise InputError(tr("The folder is named for a trait, not a person. Import the folder above."))
    if recorded := traits_in(path):
        return Row(number, person, "", dict.fromkeys(recorded, path))
    if len(kinds := kinds or ({"face"} if loose else set())) != 1:
        raise InputError(
            tr("It is not clear what this shows. Put one of face, left, right or frame in its name or its folder's.")
        )
    traits = Trait if kinds == {"frame"} else map(Trait, kinds)
    return Row(number, person, "", dict.fromkeys(traits, path), kinds == {"frame"})


def _refuse_strays(listing: Listing) -> None:
    """Beside people's folders, a loose image is more likely astray than named for somebody."""
    if any("/" in place for place in listing.rows):
        for place in [place for place in listing.rows if "/" not in place]:
            del listing.rows[place]
            listing.refused[place] = tr("The image is in no person's folder. Move it to one.")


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
