"""Looking people and their attempts up, and taking their consent."""

from datetime import date
from typing import Any

from station.desk.calls.base import DeskBase
from station.desk.stored import crops_of
from station.domain.accounts import Permission
from station.domain.listings import EVERY_ATTEMPT, AttemptFilter, Excerpt, PeopleFilter
from station.domain.people import Consent, Person
from station.domain.traits import Trait
from station.errors import WaitError
from station.gallery import consents
from station.support.arguments import as_count
from station.support.arrays import Image
from station.support.language import tr


class PeopleCalls(DeskBase):
    def people(
        self, search: str = "", expired: bool = False, excerpt: Excerpt | None = None, needing_samples: bool = False
    ) -> list[Person]:
        self.gallery.require(Permission.VIEW)
        return self.gallery.people.listed(PeopleFilter(search, expired, needing_samples), excerpt)

    def count_people(self, search: str = "", expired: bool = False, needing_samples: bool = False) -> int:
        self.gallery.require(Permission.VIEW)
        return self.gallery.people.count(PeopleFilter(search, expired, needing_samples))

    def person(self, person_id: str) -> Person:
        self.gallery.require(Permission.VIEW)
        return self.gallery.person(person_id)

    def find(self, person_id: str) -> Person | None:
        self.gallery.require(Permission.VIEW)
        return self.gallery.find(person_id)

    def photos(self, person: Person) -> dict[Trait, list[Image]]:
        """The stored crops of each trait, in the order in which they were enrolled."""
        self.gallery.require(Permission.VIEW)
        return crops_of(self.gallery.people.samples(person.key))

    def lockout(self, person: Person) -> WaitError | None:
        """Why the person may not try now."""
        self.gallery.require(Permission.VIEW)
        return self.gallery.lockouts.lockout(person.key)

    def attempts(
        self, limit: int = 100, wanted: AttemptFilter = EVERY_ATTEMPT, excerpt: Excerpt | None = None
    ) -> list[dict[str, Any]]:
        """The latest first, unless an `excerpt` takes the place of `limit`."""
        self.gallery.require(Permission.VIEW)
        return self.gallery.attempts(wanted, excerpt or Excerpt("at", True, limit=as_count(limit, tr("The limit"))))

    def count_attempts(self, wanted: AttemptFilter = EVERY_ATTEMPT) -> int:
        self.gallery.require(Permission.VIEW)
        return self.gallery.store.attempts.count(wanted)

    def take_consent(self, until: date | None = None, version: str | None = None) -> Consent:
        """Consent given now. Take it before the samples, and pass it to `enroll`.

        `version` is that of the text that was shown, if it may not be the gallery's present one.
        """
        self.gallery.require(Permission.ENROLL)
        return consents.taken(self.gallery, until, version)

    def renew_consent(self, person_id: str, consent: Consent | bool) -> Person:
        self.gallery.require(Permission.ENROLL)
        with self.gallery.transaction():
            return self.gallery.set_consent(self.gallery.person(person_id), consents.checked(self.gallery, consent))
