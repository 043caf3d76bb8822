"""A person's record apart from their samples: registering it, changing its fields and its access, and barring."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import count
from typing import Any

from station.domain.access import Access, first_moment, last_moment
from station.domain.accounts import Permission
from station.domain.names import check_visible, clean_id, clean_name, clean_note, clean_reason
from station.domain.people import Kind, Person
from station.errors import InputError
from station.gallery.gallery import Gallery
from station.support import clock
from station.support.arguments import of_type, one_of
from station.support.language import tr

_TEXTS = {"name": clean_name, "organisation": clean_name, "host": clean_name, "note": clean_note}
# What `register`, `amend` and the `profile` of `enroll` take. The times are as `When` says.
PROFILE_FIELDS = (*_TEXTS, "kind", "access_from", "access_until")
_VISITORS = "visitors numbered"


class Records:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery

    def visitor_number(self) -> str:
        """An id that nobody has had."""
        self._gallery.require(Permission.ENROLL)
        with self._gallery.transaction():
            numbers = count(int(self._gallery.store.pinned(_VISITORS) or 0) + 1)
            number = next(one for one in numbers if not self._gallery.find(f"V{one:04}"))
            self._gallery.store.pin(_VISITORS, str(number))
        return f"V{number:04}"

    def register(self, person_id: str | None = None, **profile: Any) -> Person:
        """A person without samples, who needs no consent. Without an id it is a visitor, who gets a number."""
        self._gallery.require(Permission.ENROLL)
        with self._gallery.transaction():
            if person_id is None:
                person_id, profile = self.visitor_number(), {"kind": Kind.VISITOR} | profile
            if self._gallery.find(person_id):
                raise InputError(
                    tr("The id {id!r} is taken. Edit that record, or give another id.", id=person_id), "id_taken"
                )
            check_visible(person_id := clean_id(person_id))
            self._gallery.people.put(person := with_profile(Person(person_id), profile))
            self._gallery.record("register", person.key, f"{person.kind}, access {person.access}")
            return self._gallery.person(person_id)

    def amend(self, person_id: str, **profile: Any) -> Person:
        """It takes a supervisor to widen the access of staff, or to change a person's kind."""
        self._gallery.require(Permission.ENROLL)
        with self._gallery.transaction():
            return amend(self._gallery, self._gallery.person(person_id), profile)

    def bar(self, person_id: str, reason: str) -> Person:
        self._gallery.require(Permission.BAR)
        return self._set_bar("bar", person_id, clean_reason(reason), clean_reason(reason))

    def unbar(self, person_id: str, reason: str = "") -> Person:
        self._gallery.require(Permission.BAR)
        return self._set_bar("unbar", person_id, "", clean_note(reason))

    def _set_bar(self, action: str, person_id: str, bar: str, note: str) -> Person:
        with self._gallery.transaction():
            person = self._gallery.person(person_id)
            if bar != person.access.bar:
                person = self._gallery.set_access(person, replace(person.access, bar=bar))
                self._gallery.record(action, person.key, note=note)
            return person


def with_profile(person: Person, profile: Mapping[str, Any]) -> Person:
    """As the person would be. Nothing is stored."""
    if unknown := of_type(profile, Mapping, tr("The profile")).keys() - set(PROFILE_FIELDS):
        raise InputError(tr("A record has no field {name!r}. Check its spelling.", name=min(map(str, unknown))))
    texts: dict[str, Any] = {name: clean(profile[name]) for name, clean in _TEXTS.items() if name in profile}
    kind, access = one_of(profile.get("kind", person.kind), Kind), person.access
    if (kind is Kind.PASS) != person.holds_pass:
        raise InputError(tr("A record cannot become a pass, nor a pass another kind of record. Make a new one."))
    start = first_moment(profile["access_from"]) if "access_from" in profile else access.start
    until = last_moment(profile["access_until"]) if "access_until" in profile else access.until
    if kind is not Kind.STAFF:
        until = until or last_moment(date.fromisoformat(clock.local(start)[:10]) if start > clock.stamp() else "today")
        # A slip in the year would otherwise have the visitor erased at once.
        if (kind, until) != (person.kind, access.until) and until < first_moment("today"):
            raise InputError(tr("A visitor's access cannot end before today. Check the date."))
    return replace(person, kind=kind, access=Access(start, until, access.bar), **texts)


def amended(gallery: Gallery, old: Person, profile: Mapping[str, Any]) -> Person:
    """As the person would be, provided that this account may make them so. Nothing is stored."""
    new = with_profile(old, profile)
    if old.holds_pass and not new.access.within(old.access):
        raise InputError(tr("A pass's times are sealed in its code, and cannot be widened. Issue a new pass."))
    if new.kind is not old.kind or (old.kind is Kind.STAFF and not new.access.within(old.access)):
        gallery.require(Permission.OVERRIDE)
    return new


def amend(gallery: Gallery, old: Person, profile: Mapping[str, Any]) -> Person:
    """Inside the transaction in which `old` was read."""
    amend_many(gallery, [(old, new := amended(gallery, old, profile))])
    return new


def amend_many(gallery: Gallery, changes: Sequence[tuple[Person, Person]]) -> None:
    """Each is a person as they were read in this transaction, and as `amended` gave them."""
    for old, new in changes:
        if new != old:
            gallery.people.put(new)
        if new.access != old.access:
            shown = (replace(one.access, bar="") for one in (new, old))
            gallery.record("change access", old.key, "{} (was {})".format(*shown))
        for name in (*_TEXTS, "kind"):
            if (after := getattr(new, name)) != (before := getattr(old, name)):
                action = "rename" if name == "name" else f"change {name}"
                gallery.record(action, old.key, note=f"{after or 'nothing'} (was {before or 'nothing'})")
    # It comes last, as a changed key file is read anew at every use.
    gallery.keep_narrowed_access([(old, new.access) for old, new in changes if new.access != old.access])
