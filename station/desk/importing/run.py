"""Carrying an import out, or going through the same steps without storing anything."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from station.capture.listing import Listing, about
from station.desk.importing.offers import Offer, offers
from station.desk.importing.plan import Plan, Planner, refuse
from station.desk.importing.rehearsal import Rehearsal
from station.desk.importing.report import ImportReport
from station.desk.importing.source import read_source
from station.desk.models import GalleryModels
from station.desk.records import Records, amend_many, amended
from station.domain.accounts import NEEDS_APPROVAL
from station.domain.people import Consent, Person
from station.domain.traits import Trait
from station.errors import (
    AccessError,
    ConsentError,
    DuplicateError,
    EnrolmentError,
    InputError,
    MismatchError,
    WaitError,
)
from station.gallery import consents
from station.gallery.gallery import Gallery
from station.support.arguments import of_type
from station.support.language import tr
from station.support.progress import Progress

# So many records are written in one transaction, for which a visit at another desk may have to wait.
_AT_ONCE = 500


def import_people(
    gallery: Gallery,
    models: GalleryModels,
    enroll: Callable[..., Person],
    progress: Progress,
    source: Path | str,
    *,
    consent: Consent | bool = False,
    columns: Mapping[str, str] | None = None,
    dates: str | None = None,
    dry_run: bool = False,
    allow_duplicate: str | None = None,
    allow_partial: bool = False,
    allow_erased: bool = False,
) -> ImportReport:
    """Register, update and enroll each person as their rows say. A second run changes nothing.

    Images need `consent`, except in a `dry_run`. `columns` gives the header of a field, or "" not to read it, and
    `dates` is a `DateOrder`. No sample of a person is taken if a trait that was offered cannot be enrolled, unless
    `allow_partial` records the exception. Whoever was erased is passed over, unless `allow_erased`.
    """
    for flag in (dry_run, allow_partial, allow_erased):
        of_type(flag, bool, tr("An import's switch"))
    gallery.overriding(allow_duplicate)
    given = consents.checked(gallery, consent or True) if consent or dry_run else None
    listing = read_source(source, given is not None, columns, dates)
    report = ImportReport(
        dry_run, listing.has_images, listing.columns, refused=listing.refused, ignored=listing.ignored
    )
    plans = Planner(gallery, listing, report, allow_erased).plans(progress)
    run = _Importer(gallery, listing, report, allow_partial)
    # First the records alone, so that leavers lose their access at once, however long the photos take.
    plain = [plan for plan in plans if plan.has_left or not plan.has_images]
    for start in progress(range(0, len(plain), _AT_ONCE), tr("Updating")):
        run.store(plain[start : start + _AT_ONCE])
    if pictured := [plan for plan in plans if plan.has_images and not plan.has_left]:
        assert given, "The source is refused if it has images and there is no consent."
        index = models.index()
        enroll = partial(
            Rehearsal(gallery, index).enroll if dry_run else enroll, consent=given, allow_duplicate=allow_duplicate
        )
        with closing(offers(index.engine, pictured)) as offered:
            for plan, offer in zip(progress(pictured, tr("Importing")), offered, strict=True):
                run.enroll(partial(enroll, plan.after.id, profile=plan.profile), plan, offer)
    return report


@dataclass
class _Importer:
    gallery: Gallery
    listing: Listing
    report: ImportReport
    allow_partial: bool

    def store(self, plans: Sequence[Plan]) -> None:
        """The profiles, without any sample."""
        changing = [plan for plan in plans if plan.after != plan.known]
        failed = self._write(changing) if changing and not self.report.dry_run else set()
        for plan in plans:
            if plan.after.id not in failed:
                self.report.note(plan.known, plan.after)

    def _write(self, plans: Sequence[Plan]) -> set[str]:
        """Returns the ids that were refused after all, since another desk has changed their records meanwhile."""
        gallery, failed, amendments = self.gallery, set(), []
        with gallery.transaction():
            for plan in plans:
                try:
                    if plan.known:
                        amendments.append((old := gallery.person(plan.known.id), amended(gallery, old, plan.profile)))
                    else:
                        Records(gallery).register(plan.after.id, **plan.profile)
                except (AccessError, InputError) as error:
                    if isinstance(error, AccessError) and error.code != NEEDS_APPROVAL:
                        raise
                    refuse(self.report, plan.rows, error)
                    failed.add(plan.after.id)
            amend_many(gallery, amendments)
        return failed

    def enroll(self, enroll: Callable[..., Person], plan: Plan, offer: Offer) -> None:
        person, refusal, lacking, somebody_else = None, "", set[Trait](), False
        try:
            if plan.known and not self.gallery.people.by_key(plan.known.key):
                somebody_else = True
                raise InputError(tr("They were erased during the import."))
            if offer.usable():
                unread = self.listing.unread[next(iter(plan.rows.values())).person]
                lacking = offer.lacking(plan.known, unread, self.allow_partial)
                person = offer.enroll(enroll, lacking, may_drop=bool(self.listing.columns))
        except (AccessError, ConsentError, EnrolmentError, InputError, WaitError) as error:
            if isinstance(error, AccessError) and error.code != NEEDS_APPROVAL:
                raise
            refusal, lacking = str(error), set()
            if error.code == "incomplete":
                self.report.incomplete.append(plan.after.id)
            # A lockout hides whether the samples match.
            somebody_else |= isinstance(error, DuplicateError | MismatchError | WaitError)
        for place, row in offer.rows.items():
            failed = row.images.keys() - offer.samples.get(place, {}).keys()
            if reason := " ".join(filter(None, (offer.flawed.get(place), refusal))):
                reasons = self.report.excepted if failed and failed <= lacking else self.report.refused
                reasons[place] = about(row.person, plan.after.name, reason)
        if person:
            self.report.note(plan.known, person)
            self.report.count(person)
        elif not somebody_else and (plan.known or (self.listing.is_staff_list and plan.after.name)):
            # A poor photo must not keep back a new end date, nor keep a member of staff off the desk's list.
            self.store([plan])
