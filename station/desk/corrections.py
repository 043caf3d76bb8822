"""Putting right a mistake in a record. Each could make a record easier to match, so each takes a supervisor."""

from collections.abc import Sequence
from dataclasses import replace

from station.desk.enrolment import Enrolment
from station.desk.enrolment_request import EnrolmentRequest
from station.desk.models import GalleryModels
from station.domain.accounts import Permission
from station.domain.names import check_visible, clean_id, clean_reason
from station.domain.people import Person, StoredSample, counted
from station.domain.traits import Trait, eyes_of, other_eye, swapped
from station.errors import InputError
from station.gallery.gallery import Gallery
from station.pipeline.encoder import Readable
from station.support.arguments import of_type, one_of
from station.support.language import tr
from station.support.progress import Progress


class Corrections:
    """A trait's samples are numbered from 1, in the order in which they were enrolled."""

    def __init__(self, gallery: Gallery, models: GalleryModels, progress: Progress) -> None:
        self._gallery, self._models, self._progress = gallery, models, progress

    def change_id(self, old_id: str, new_id: str) -> Person:
        self._gallery.require(Permission.OVERRIDE)
        check_visible(new_id := clean_id(new_id))
        with self._gallery.transaction():
            person = self._gallery.person(old_id)
            if person.holds_pass:
                raise InputError(tr("A pass's number is sealed in its code, and cannot change. Issue a new pass."))
            if self._gallery.find(new_id):
                raise InputError(tr("The id {id!r} is taken. Give another.", id=new_id), "id_taken")
            self._gallery.people.put(replace(person, id=new_id))
            self._gallery.record("change id", person.key, note=f"{new_id} (was {person.id})")
            return self._gallery.person(new_id)

    def remove_sample(self, person_id: str, trait: Trait | str, number: int, reason: str) -> Person:
        self._gallery.require(Permission.OVERRIDE)
        with self._gallery.transaction():
            person = self._gallery.person(person_id)
            self._remove(person, self._numbered(person, trait, number), clean_reason(reason))
        return self._encoded(person)

    def replace_sample(self, person_id: str, trait: Trait | str, number: int, image: Readable, reason: str) -> Person:
        """The new sample must match the record, as any that is added. Nothing is removed unless it does."""
        self._gallery.require(Permission.OVERRIDE)
        person, reason = self._gallery.person(person_id), clean_reason(reason)
        old, request = self._numbered(person, trait, number), EnrolmentRequest.checked(self._gallery, person_id, None)
        samples = {old.trait: [self._models.engine.capture(old.trait, image)]}
        if samples[old.trait][0].origin in {one.origin for one in self._gallery.people.samples(person.key)}:
            raise InputError(tr("This image is in the record already. Give a new one."))
        while True:
            enrolment = Enrolment(self._gallery, self._models.index(), self._progress, request, samples)
            with self._gallery.transaction():
                if enrolment.still_holds() and enrolment.person:
                    self._remove(enrolment.save({}, enrolment.person.consent), old, reason)
                    break
            person = self._gallery.person(person_id)
        return self._encoded(person)

    def swap_eyes(self, person_id: str, reason: str) -> Person:
        """For eyes that were enrolled the wrong way round."""
        self._gallery.require(Permission.OVERRIDE)
        with self._gallery.transaction():
            person = self._gallery.person(person_id)
            if not eyes_of(person.traits):
                raise InputError(tr("{id} has no eye enrolled, so there is nothing to swap.", id=person.id))
            samples = [
                one if one.trait is Trait.FACE else replace(one, trait=other_eye(one.trait))
                for one in self._gallery.people.samples(person.key)
            ]
            self._store(replace(person, exceptions=swapped(person.exceptions)), samples)
            self._gallery.record("swap eyes", person.key, note=clean_reason(reason))
        return self._encoded(person)

    def _numbered(self, person: Person, trait: Trait | str, number: int) -> StoredSample:
        trait = one_of(trait, Trait)
        held = [one for one in self._gallery.people.samples(person.key) if one.trait is trait]
        if not 1 <= of_type(number, int, tr("The sample's number")) <= len(held):
            raise InputError(
                tr(
                    "There is no sample {number} of the {trait}. The record holds {count}.",
                    number=number,
                    trait=trait.label,
                    count=len(held),
                )
            )
        return held[number - 1]

    def _remove(self, person: Person, sample: StoredSample, reason: str) -> None:
        kept = [one for one in self._gallery.people.samples(person.key) if one != sample]
        exceptions = person.exceptions | ({} if sample.trait in counted(kept) else {sample.trait: reason})
        self._store(replace(person, exceptions=exceptions if kept else {}), kept)
        self._gallery.record("remove sample", person.key, sample.trait, reason)

    def _store(self, person: Person, samples: Sequence[StoredSample]) -> None:
        """The old templates go at once. Whoever next needs new ones makes them."""
        self._gallery.people.put(replace(person, samples=counted(samples), unusable={}))
        self._gallery.people.set_samples(person.key, samples)
        self._gallery.people.set_templates(person.key, "", {})

    def _encoded(self, person: Person) -> Person:
        if self._gallery.person(person.id).samples:
            self._models.index().templates(person.key)
        return self._gallery.person(person.id)
