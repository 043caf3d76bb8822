"""This desk's place in the site: its name and direction, signing in and out by hand, the roll call and the events."""

from dataclasses import replace
from typing import Any

from station.capture.preferences import Preferences
from station.desk import pins, retention
from station.desk.doors.receiver import DOORS_MOVED, PLACE
from station.desk.entrance import DESK_NAME
from station.domain.accounts import Permission
from station.domain.listings import Excerpt, PeopleFilter
from station.domain.names import clean_desk
from station.domain.people import Person
from station.domain.reasons import Reason
from station.domain.site import Direction
from station.domain.verdict import Decision
from station.errors import AccessError, InputError
from station.gallery.gallery import Gallery
from station.support.arguments import as_count, one_of
from station.support.language import tr

EVENTS_AT_ONCE = 1000


class Site:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery

    def desk(self) -> tuple[str, Direction]:
        self._gallery.require(Permission.VIEW)
        return self._gallery.desk, self._gallery.direction

    def set_up(self, name: str | None = None, direction: Direction | str | None = None) -> None:
        """This computer keeps the name. A name that is new to the gallery takes the old one's doors along.

        In a gallery that was moved, this lets the desk's doors and feeds be sent events again.
        """
        self._gallery.require(Permission.CONFIGURE)
        gallery, old_name = self._gallery, self._gallery.desk
        name = old_name if name is None else clean_desk(name)
        with gallery.transaction():
            setup = gallery.desk_setup(name)
            setup.pop(DOORS_MOVED, None)
            if name != old_name:
                if not setup:
                    setup = gallery.desk_setup()
                    setup.pop(DOORS_MOVED, None)
                    gallery.set_desk_setup({DOORS_MOVED: name} if setup.get("receivers") else {})
                gallery.record("name desk", detail=f"{name} (was {old_name})")
                Preferences().set(DESK_NAME, name)
            before = setup.get("direction", Direction.IN)
            setup["direction"] = after = before if direction is None else one_of(direction, Direction)
            if setup.get("receivers") and setup.get(PLACE) != pins.place_of(gallery):
                setup[PLACE] = pins.place_of(gallery)
                gallery.record("resume receivers", detail=name)
            gallery.set_desk_setup(setup, name)
            if after != before:
                gallery.record("change direction", detail=f"{name}: {after} (was {before})")
        gallery.session = replace(gallery.session, desk=name)

    def sign_in(self, person_id: str) -> Person:
        """For somebody with access and neither samples nor a pass. Others are verified, or admitted by a supervisor."""
        self._gallery.require(Permission.VISIT)
        with self._gallery.transaction():
            person = self._gallery.person(person_id)
            if person.samples:
                raise InputError(
                    tr("{id} is enrolled. Verify them, or have a supervisor admit them by hand.", id=person.id)
                )
            if person.holds_pass:
                raise AccessError(Reason.PASS_NEEDED.words, Reason.PASS_NEEDED)
            if hindrance := person.access.hindrance:
                raise AccessError(hindrance.words, hindrance)
            admit(self._gallery, person, "sign in by hand", direction=Direction.IN)
            return self._gallery.person(person_id)

    def sign_out(self, person_id: str) -> Person:
        """Take somebody off the roll call. It opens no door."""
        self._gallery.require(Permission.VISIT)
        with self._gallery.transaction():
            person = self._gallery.person(person_id)
            direction = self._gallery.note_passage(person, Direction.OUT)
            self._gallery.log_attempt("admit", person, Decision.SIGNED_OUT, {}, action="sign out", direction=direction)
            return self._gallery.person(person_id)

    def roll_call(self) -> list[Person]:
        """Who is on site, by name."""
        self._gallery.require(Permission.VIEW)
        return self._gallery.people.listed(PeopleFilter(on_site=True), Excerpt("name"))

    def events(self, since: int = 0, limit: int = EVENTS_AT_ONCE) -> list[dict[str, Any]]:
        """The first so many after the number `since`. `open` is true only for this desk, and only while it is fresh."""
        self._gallery.require(Permission.VIEW)
        found = self._gallery.store.events.since(as_count(since, tr("The number")), as_count(limit, tr("The limit")))
        return [event.as_json(self._gallery.desk) for event in found]

    def latest_event(self) -> int:
        self._gallery.require(Permission.VIEW)
        return self._gallery.store.events.latest()

    def apply_retention(self) -> None:
        """Erase the visitors and the attempts whose time is up. Opening a desk does so too."""
        self._gallery.require(Permission.VIEW)
        retention.apply(self._gallery)


def admit(gallery: Gallery, person: Person, action: str, note: str = "", direction: Direction | None = None) -> None:
    """Let somebody through without a match. Inside the transaction in which `person` was read."""
    if person.access.bar:
        raise AccessError(tr("{id} is barred. An administrator must lift the bar first.", id=person.id), Reason.BARRED)
    gallery.lockouts.clear(person.key)
    if direction and gallery.direction is Direction.OUT:
        raise InputError(tr("This desk is for leaving. Sign the person out, or in at an entrance."))
    passed = gallery.note_passage(person, direction)
    gallery.log_attempt(
        "admit", person, Decision.ADMITTED, {}, action=action, note=note, direction=passed, admitted=True
    )
