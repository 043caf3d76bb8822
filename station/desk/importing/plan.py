"""What a list means for each person's record. Nothing is stored here."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from station.capture.listing import Listing, about
from station.capture.manifest import Row
from station.desk.importing.identity import Identities
from station.desk.importing.report import Change, ImportReport
from station.desk.records import amended, with_profile
from station.domain.access import Access, first_moment, last_moment
from station.domain.names import check_visible, clean_id
from station.domain.people import Kind, Person
from station.errors import AccessError, InputError, StationError
from station.gallery.gallery import Gallery
from station.support import clock
from station.support.language import tr
from station.support.progress import Progress


@dataclass(frozen=True)
class Plan:
    """One person's `rows` by place, their record if they are `known`, and how it is `after` the `profile`."""

    rows: dict[str, Row]
    known: Person | None
    profile: dict[str, Any]
    after: Person

    @property
    def has_left(self) -> bool:
        return _has_ended(self.after.access)

    @property
    def has_images(self) -> bool:
        return any(row.images for row in self.rows.values())


def refuse(report: ImportReport, rows: Mapping[str, Row], error: StationError) -> None:
    for place, row in rows.items():
        report.refused[place] = about(row.person, row.name, error)


class Planner:
    def __init__(self, gallery: Gallery, listing: Listing, report: ImportReport, allow_erased: bool) -> None:
        self._gallery, self._listing, self._report, self._allow_erased = gallery, listing, report, allow_erased
        self._identities = Identities(gallery, listing)
        self._seen = set(listing.misread)

    def plans(self, progress: Progress) -> list[Plan]:
        """Whoever gets none is in the report, as is whoever the list lacks."""
        by_person: dict[str, dict[str, Row]] = defaultdict(dict)
        for place, row in self._listing.rows.items():
            by_person[row.person][place] = row
        plans = []
        for person_id in progress(list(by_person), tr("Reading")):
            try:
                if plan := self._plan(person_id, by_person[person_id]):
                    plans.append(plan)
            except InputError as error:
                refuse(self._report, by_person[person_id], error)
        if self._listing.is_staff_list:
            self._report.missing = [
                Change(person.id, person.name, tr("The record and its access stay as they are."))
                for person in self._identities.everybody
                if person.kind is Kind.STAFF and person.id not in self._seen and not _has_ended(person.access)
            ]
        return plans

    def _plan(self, person_id: str, rows: dict[str, Row]) -> Plan | None:
        self._seen.add(person_id)
        said, place = self._said(rows), next(iter(rows))
        name = said.get("name", "")
        if not (known := self._identities.record_of(clean_id(person_id), name)):
            check_visible(person_id)
            if not self._allow_erased and self._identities.was_erased(person_id):
                self._report.erased.append(person_id)
                reason = tr("They were erased, and come back only if that is asked for (--allow-erased).")
                self._report.ignored[place] = about(person_id, name, reason)
                return None
        old = known or Person(person_id)
        self._seen.add(old.id)
        profile = {field: said[own] for own, field in (("name", "name"), ("department", "organisation")) if own in said}
        if old.name and rows.keys() <= self._listing.half_named:
            profile.pop("name", None)
        profile |= _access(old.access, said)
        try:
            after = amended(self._gallery, known, profile) if known else with_profile(old, profile)
        except AccessError:
            self._report.need_supervisor.append(old.id)
            message = tr(
                "The list widens their access: {new} (now {old}). Have a supervisor approve or run the import.",
                new=replace(with_profile(old, profile).access, bar=""),
                old=replace(old.access, bar=""),
            )
            raise InputError(message) from None
        plan = Plan(rows, known, profile, after)
        if not (known or plan.has_images or any(map(str.isalpha, name))):
            # Such as a total or a date below the list.
            raise InputError(tr("The row has neither a name nor a photo. Add one, or delete the row."))
        if plan.has_left and said.get("status"):
            reason = tr("The status is active, but their access has ended ({access}).", access=after.access)
            self._report.ignored[place] = about(old.id, after.name, reason)
        elif plan.has_left and plan.has_images and not old.samples:
            reason = tr("Their access has ended, so the photo is not enrolled.")
            self._report.ignored[place] = about(old.id, after.name, reason)
        return plan

    def _said(self, rows: Mapping[str, Row]) -> dict[str, Any]:
        """What one person's rows say together. A name or a department may be left off all but one."""
        values: dict[str, list[Any]] = defaultdict(list)
        for place, row in rows.items():
            for field, value in (self._listing.details.get(place, {}) | {"name": row.name}).items():
                if value not in values[field]:
                    values[field].append(value)
        if len(names := sorted(filter(None, values.pop("name")))) > 1:
            raise InputError(
                tr(
                    "The id has two names, {one!r} and {two!r}. Keep one, or give each an id.",
                    one=names[0],
                    two=names[1],
                )
            )
        if next(iter(rows.values())).person in self._listing.misread and self._listing.is_staff_list:
            raise InputError(tr("Another row with this id was refused. Mend that, or delete it."))
        said = {"name": names[0]} if names else {}
        for field, each in values.items():
            if len(differing := [value for value in each if value != ""] or each) > 1:
                column = self._listing.columns[field]
                raise InputError(tr("The id's rows differ in the column {name!r}. Keep one row.", name=column))
            said[field] = differing[0]
        return said


def _has_ended(access: Access) -> bool:
    return "" < access.until < clock.stamp()


def _access(held: Access, said: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of the profile that bring the access in line with the list."""
    now, profile = clock.stamp(), dict[str, Any]()
    # A day of joining that is past limits nothing, unless it takes the place of one that is not.
    if (start := said.get("from")) and (
        (start.year >= clock.today().year and first_moment(start) > now) or held.start > now
    ):
        profile["access_from"] = start
    until = last_moment(said.get("until"))
    if said.get("status") is False or "" < until < now:
        ends = [end for end in (until, held.until) if "" < end < now] or [last_moment(clock.today() - timedelta(1))]
        # Once access has ended its end only moves back, so that next week's list changes nothing.
        ended = {"access_until": datetime.fromisoformat(min(ends))}
        return ended | ({"access_from": None} if held.start > min(ends) else {})
    # An empty cell lifts an end that is still to come. To undo one that has passed, the list must say "active".
    if until or ("until" in said and (said.get("status") or not _has_ended(held))):
        profile["access_until"] = said["until"]
    return profile
