"""Which column of a table holds which field, by the usual headers or as the user says."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from station.domain.traits import Trait
from station.errors import InputError
from station.support.language import tr
from station.support.text import folded, searchable

# The words that say what an image shows, and those that a column's name may have beside one.
KINDS = {"face": "face", "left": "left", "l": "left", "right": "right", "r": "right", "frame": "frame"}
_FILLERS = "eye|iris|image|img|photo|picture|filename|file|path"
IMAGE_FIELDS = (*map(str, Trait), "frame")
MANIFEST_FIELDS = ("person", "name", *IMAGE_FIELDS)
# Patterns for each field's headers, without spaces, marks or accents. An earlier pattern goes before a later one.
_USUAL = {
    "person": (
        "person",
        "(employee|emp|staff|personnel|person|worker|payroll)(id|number|no|nr|num|code|ref)|personal(nummer|nr)|matricule",
        "(badge|card|user)(id|number|no)|badge",
        "id|idnumber",
    ),
    "name": ("(full|employee|staff|display|worker)?name",),
    "first": ("(legal)?(first|given|fore)names?|vorname|prenom",),
    "last": ("(legal)?(last|family|sur)name|nachname|nom",),
    "department": ("(department|dept)(name)?|abteilung", "organi[sz]ation|company|employer", "team|division"),
    "from": ("accessfrom|validfrom", "(start|hire|joining)date|dateofjoining|eintritt(sdatum)?"),
    "until": (
        "(access|valid)?until|validto",
        "(contract|employment)?enddate|contractend|(leaving|leave|termination|exit|expiry|expiration)date|expires|expiry"
        "|dateleft|dateofleaving|last(working)?day|austritt(sdatum)?",
    ),
    "status": ("(employment|employee|staff)?status", "(is)?active"),
    **{
        field: (field, f"({_FILLERS})*({'|'.join(word for word in KINDS if KINDS[word] == field)})({_FILLERS})*")
        for field in IMAGE_FIELDS
    },
}
_USUAL["face"] += ("(photo|photograph|picture|portrait|foto)(file|filename|path)?",)
FIELDS = tuple(_USUAL)


@dataclass(frozen=True)
class Columns:
    """`found` has, for each field, the places among the `headers` that fit it best. More than one is a doubt."""

    headers: list[str]
    found: dict[str, list[int]]

    @property
    def read(self) -> dict[str, str]:
        """The header of each field that is not in doubt."""
        return {field: self.headers[places[0]] for field, places in self.found.items() if len(places) == 1}


def columns_of(cells: Sequence[str], given: Mapping[str, str], fields: Collection[str] = FIELDS) -> Columns:
    """`given` has the user's header for some fields, or an empty one for a field that is not to be read."""
    if unknown := given.keys() - set(FIELDS):
        raise InputError(
            tr("There is no field {name!r}. Give one of {fields}.", name=min(unknown), fields=", ".join(FIELDS))
        )
    headers = [cell.strip() or tr("number {number}", number=number) for number, cell in enumerate(cells, 1)]
    found = {
        field: [place for place, header in enumerate(headers) if folded(header) == folded(wanted)]
        for field, wanted in given.items()
    }
    taken = {place for places in found.values() for place in places}
    free = {place: _plain(header) for place, header in enumerate(headers) if place not in taken}
    for field in (one for one in fields if one not in given):
        fitting = ([place for place, name in free.items() if re.fullmatch(usual, name)] for usual in _USUAL[field])
        found[field] = next(filter(None, fitting), [])
    return Columns(headers, {field: found[field] for field in FIELDS if found.get(field)})


def _plain(header: str) -> str:
    """`End date (DD/MM/YYYY)` is `enddate`, and `Staff #` is `staffno`."""
    return re.sub(r"\([dmy/.\- ]+\)|[\W_]", "", searchable(header[:200]).replace("#", "no"))
