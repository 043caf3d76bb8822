"""Whose row it is: the guards against a second record for one person, and against one record for two."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property

from station.capture.listing import Listing
from station.domain.people import Kind, Person
from station.errors import InputError
from station.gallery.gallery import Gallery
from station.support.language import tr
from station.support.text import searchable

# Jon and John are one name mended, and Jon and Tom are not.
_SPELT_ALIKE = 0.8


class Identities:
    def __init__(self, gallery: Gallery, listing: Listing) -> None:
        self._gallery = gallery
        self._listed = {row.person: row.name for row in listing.rows.values()}
        self._from_files = not listing.columns
        self._alike: dict[str, list[str]] = defaultdict(list)
        for person_id in self._listed:
            self._alike[_loosely(person_id)].append(person_id)

    @cached_property
    def everybody(self) -> list[Person]:
        return self._gallery.people.listed()

    @cached_property
    def _by_id(self) -> dict[str, Person]:
        return {person.id: person for person in self.everybody}

    @cached_property
    def _by_loose_id(self) -> dict[str, list[Person]]:
        return _grouped((_loosely(person.id), person) for person in self.everybody)

    @cached_property
    def _by_name(self) -> dict[str, list[Person]]:
        return _grouped((searchable(person.name), person) for person in self.everybody)

    def _twins(self, person_id: str) -> list[Person]:
        """Those whom the id may stand for. Whoever is on the list under their own id is not among them."""
        alike = self._by_loose_id.get(_loosely(person_id), [])
        return [] if any(one.id == person_id for one in alike) else [one for one in alike if one.id not in self._listed]

    @cached_property
    def _lost_width(self) -> int:
        """How long the ids were, if the list has lost their zeros."""
        twins = (twin for one, name in self._listed.items() for twin in self._twins(one) if _same(name, twin.name))
        return max((len(twin.id) for twin in twins if twin.id.startswith("0")), default=0)

    def record_of(self, person_id: str, name: str) -> Person | None:
        """None for somebody new. An id that is spelt otherwise finds its record only if the names agree."""
        if known := self._by_id.get(person_id):
            self._check_name(known, name)
        elif twins := self._twins(person_id):
            if len(twins) > 1 or len(self._alike[_loosely(person_id)]) > 1 or not _same(name, twins[0].name):
                raise _misspelt(twins[0].who)
            known = twins[0]
        else:
            self._check_new(person_id, name)
        if known and known.kind is not Kind.STAFF:
            raise InputError(tr("The id is that of the visitor {who}. Change one of the ids.", who=known.who))
        return known

    def was_erased(self, person_id: str) -> bool:
        """Also if this list or an earlier one has lost the id's zeros."""
        widths = {1, *self._widths} if person_id.isdigit() else ()
        return any(map(self._gallery.was_erased, {person_id, *map(person_id.lstrip("0").zfill, widths)}))

    @cached_property
    def _widths(self) -> set[int]:
        return {len(person.id) for person in self.everybody if person.id.startswith("0")}

    def _check_new(self, person_id: str, name: str) -> None:
        for other in self._alike[_loosely(person_id)]:
            if len(other) > len(person_id) and _same(name, self._listed[other]):
                raise _misspelt(other)
        if person_id.isdigit() and len(person_id) < self._lost_width and not person_id.startswith("0"):
            raise _misspelt(person_id.zfill(self._lost_width))
        # Such as a file that is named "004001 José" or "004001_new".
        start = re.split("[ _-]", person_id)[0]
        if self._from_files and start != person_id and start and (other_person := self._by_id.get(start)):
            raise InputError(tr("This may be {who}. Name it by the id alone.", who=other_person.who))

    def _check_name(self, known: Person, name: str) -> None:
        if not (name and known.name) or _same(name, known.name):
            return
        if _could_become(known.name, name) and not self._by_name.get(searchable(name)):
            return
        raise InputError(
            tr(
                "The id is that of {name}. If this is the same person, rename them first; if not, give another id.",
                name=known.name,
            )
        )


def _grouped(pairs: Iterable[tuple[str, Person]]) -> dict[str, list[Person]]:
    groups = defaultdict(list)
    for shared, person in pairs:
        groups[shared].append(person)
    return groups


def _loosely(person_id: str) -> str:
    """Without what spreadsheets and typing do to an id: the letter case, leading zeros, 4,001 and 4001.0."""
    plain = re.sub(r"[.,]00?$", "", searchable(person_id))
    return re.sub(r"(?<=\d)[,. '](?=\d{3}\b)", "", plain).lstrip("0")


def _misspelt(other: str) -> InputError:
    return InputError(
        tr(
            "The id may be {other}, with its leading zeros lost or spelt otherwise. Write it in full, in a column "
            "that is formatted as text. If this is somebody else, register them by hand first.",
            other=other,
        )
    )


def _words(name: str) -> list[str]:
    """The first name first, also in "Example, José"."""
    return re.findall(r"\w+", " ".join(reversed(searchable(name).split(","))))


def _same(name: str, other: str) -> bool:
    return bool(name) and sorted(_words(name)) == sorted(_words(other))


def _could_become(old: str, new: str) -> bool:
    """A last name changes with a marriage. A first name is at most spelt better, or it is likely somebody else."""
    before, after = _words(old), _words(new)
    if not (before and after) or before[0] in after or after[0] in before:
        return True
    return SequenceMatcher(None, before[0], after[0]).ratio() >= _SPELT_ALIKE
