"""Enrolling everybody in a manifest, or in a folder with a subfolder for each person."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from station.capture.folders import list_folder
from station.capture.listing import list_manifest
from station.capture.manifest import Row
from station.desk.engine import Engine
from station.desk.models import GalleryModels
from station.domain.people import NOT_IMPORTED, Consent, Person
from station.domain.traits import Trait, from_key, in_words, key, traits_label
from station.errors import CaptureError, ConsentError, EnrolmentError, InputError, OddSamplesError, WaitError
from station.gallery import consents
from station.gallery.gallery import Gallery
from station.pipeline.encoder import Sample
from station.support.arguments import as_path
from station.support.cores import parallel_map
from station.support.language import tr
from station.support.progress import Progress


@dataclass
class ImportReport:
    """The ids that are in the gallery now, and by line, file or column the reason for what was not enrolled.

    What is `excepted` was offered but is recorded as an exception. `traits` and `cautions` count people.
    """

    enrolled: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    excepted: dict[str, str] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    traits: Counter[str] = field(default_factory=Counter)
    cautions: Counter[str] = field(default_factory=Counter)

    def count(self, person: Person) -> None:
        self.enrolled.append(person.id)
        self.traits[key(person.traits)] += 1
        self.cautions.update(person.cautions)

    def __str__(self) -> str:
        return "\n".join(
            [
                *(f"{place}: {reason}" for place, reason in self.refused.items()),
                *(tr("{place}, excepted: {reason}", place=place, reason=why) for place, why in self.excepted.items()),
                *(tr("{place}, ignored: {reason}", place=place, reason=why) for place, why in self.ignored.items()),
                tr(
                    "People enrolled: {people}. Rows refused: {rows}.",
                    people=len(self.enrolled),
                    rows=len(self.refused),
                ),
                *(f"  {traits_label(from_key(traits))}: {count}" for traits, count in self.traits.most_common()),
                *(
                    tr("For {count} of them: {caution}", count=count, caution=one)
                    for one, count in self.cautions.items()
                ),
            ]
        )


@dataclass
class _Offer:
    """One person's `rows`, the `samples` that each gave, and why each of the `flawed` ones gave less than it names."""

    rows: dict[str, Row]
    samples: dict[str, dict[Trait, Sample]] = field(default_factory=dict)
    flawed: dict[str, str] = field(default_factory=dict)

    @property
    def person_id(self) -> str:
        return next(iter(self.rows.values())).person

    def usable(self) -> dict[Trait, dict[str, Sample]]:
        """By trait and place: those of the whole rows or, for a trait that these lack, of the flawed ones."""
        found = {
            trait: {place: each[trait] for place, each in self.samples.items() if trait in each} for trait in Trait
        }
        return {
            trait: {place: sample for place, sample in each.items() if place not in self.flawed} or each
            for trait, each in found.items()
            if each
        }


def import_people(
    gallery: Gallery,
    models: GalleryModels,
    enroll: Callable[..., Person],
    progress: Progress,
    source: Path | str,
    *,
    consent: Consent | bool = False,
    allow_duplicate: str | None = None,
    allow_partial: bool = False,
) -> ImportReport:
    """Enroll each person from their usable rows. A second run adds nothing twice.

    A person is refused if a trait that was offered cannot be enrolled, unless `allow_partial` records the exception.
    """
    consent, source = consents.checked(gallery, consent), as_path(source)
    gallery.overriding(allow_duplicate)
    enroll = partial(enroll, consent=consent, allow_duplicate=allow_duplicate)
    listing = list_folder(source) if source.is_dir() else list_manifest(source)
    by_person: dict[str, dict[str, Row]] = defaultdict(dict)
    for place, row in listing.rows.items():
        by_person[row.person][place] = row
    report = ImportReport(refused=listing.refused, ignored=listing.ignored)
    with closing(parallel_map(partial(_captured, models.index().engine), by_person.values())) as offers:
        for _, offer in zip(progress(list(by_person), tr("Importing")), offers, strict=True):
            refusal, lacking = "", set[Trait]()
            try:
                if offer.usable():
                    lacking = _lacking(gallery, offer, listing.unread[offer.person_id], allow_partial)
                    report.count(_enroll(enroll, offer, lacking, may_drop=not source.is_dir()))
            except (ConsentError, EnrolmentError, InputError, WaitError) as error:
                refusal, lacking = str(error), set()
            for place, row in offer.rows.items():
                failed = row.images.keys() - offer.samples.get(place, {}).keys()
                if reason := " ".join(filter(None, (offer.flawed.get(place), refusal))):
                    (report.excepted if failed and failed <= lacking else report.refused)[place] = reason
    return report


def _captured(engine: Engine, rows: dict[str, Row]) -> _Offer:
    offer = _Offer(rows)
    for place, row in rows.items():
        samples, causes = offer.samples.setdefault(place, {}), []
        try:
            images = engine.split(row.images[Trait.FACE]) if row.frame else row.images
        except (CaptureError, InputError) as error:
            offer.flawed[place] = str(error)
            continue
        for trait, image in images.items():
            try:
                samples[trait] = engine.capture(trait, image)
            except (CaptureError, InputError) as error:
                causes.append(str(error))
        if unseen := row.images.keys() - images.keys():
            causes.append(tr("The frame shows no usable {traits}.", traits=in_words(unseen, "or")))
        if causes:
            offer.flawed[place] = " ".join(causes)
    return offer


def _lacking(gallery: Gallery, offer: _Offer, unread: list[str], allowed: bool) -> set[Trait]:
    """The traits that were offered, or may have been among the `unread`, and that the record would be without."""
    known = gallery.find(offer.person_id)
    absent = set(Trait) - offer.usable().keys() - set(known.traits if known else ())
    failed = absent & {trait for row in offer.rows.values() for trait in row.images}
    lacking = absent if unread else failed
    if lacking and not allowed:
        if failed:
            cause = tr("No {traits} can be enrolled", traits=in_words(failed, "or"))
        else:
            cause = tr("{place} was not read, and may be the {traits}", place=unread[0], traits=in_words(absent, "or"))
        raise EnrolmentError(
            tr("{cause}, so the person is refused. Mend that, or record an exception (--allow-partial).", cause=cause)
        )
    return lacking


def _enroll(enroll: Callable[..., Person], offer: _Offer, lacking: set[Trait], may_drop: bool) -> Person:
    names = sorted({row.name for row in offer.rows.values()} - {""})
    if len(names) > 1:
        raise InputError(
            tr("The id has two names, {one!r} and {two!r}. Keep one, or give each an id.", one=names[0], two=names[1])
        )
    exceptions = dict.fromkeys(lacking, NOT_IMPORTED)
    while True:
        usable = offer.usable()
        try:
            samples = {trait.value: list(each.values()) for trait, each in usable.items()}
            return enroll(offer.person_id, name="".join(names), exceptions=exceptions, **samples)
        except OddSamplesError as error:
            places = list(usable[trait := Trait(error.trait)])
            odd = [places[place] for place in error.places]
            reason = tr("The {trait} of {places} is unlike this id's others.", trait=trait.label, places=", ".join(odd))
            # Odd rows are left out only if most agree and all have the same traits, or the rest could be two people's.
            alike = all(row.images.keys() == offer.rows[odd[0]].images.keys() for row in offer.rows.values())
            if not (may_drop and alike and 2 * (len(places) - len(odd)) > len(offer.rows)):
                raise EnrolmentError(
                    tr("{reason} Leave that out or, if these are several people, give each an id.", reason=reason)
                ) from None
            for place in odd:
                del offer.samples[place]
                offer.flawed[place] = reason
            if offer.usable().keys() != usable.keys():
                raise EnrolmentError(reason) from None
