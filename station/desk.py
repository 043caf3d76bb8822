"""Enroll, verify, identify and erase: the one API, under the window and the command line alike."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from station import clock
from station.administration import Administration
from station.cores import side_by_side
from station.engine import Engine, Engines
from station.errors import ConsentError, InputError
from station.gallery import store
from station.gallery.attempts import AttemptFilter
from station.gallery.keyring import Account, Slot, check_passphrase
from station.gallery.records import Consent, Person, Window, check_room, clean_id, clean_name, clean_reason
from station.gallery.settings import CONSENT_DAYS, Settings
from station.gallery.store import Gallery, Session
from station.language import tr
from station.progress import Progress, silent
from station.traits import Trait
from station.verdict import FILES, MATCH, NO_MATCH, Verdict
from station.visit import Visit

if TYPE_CHECKING:
    from station.arrays import Image
    from station.classic.opinion import Opinion
    from station.encoder import Sample
    from station.engine import Source
    from station.enrolment import Addition
    from station.index import Index

Models = Path | str | Engines | None


class Desk:
    """A gallery, open to one account, with the models to serve it. Use each instance from one thread."""

    def __init__(self, session: Session, models: Models = None, progress: Progress = silent) -> None:
        self.engines, self.progress = _engines(models), progress
        self.gallery = Gallery(session)
        self.admin = Administration(self.gallery, self.engines, progress)
        self.recovery_key: str | None = None
        self._index: Index | None = None

    @classmethod
    def open(
        cls,
        gallery: Path | str | None = None,
        models: Models = None,
        *,
        passphrase: str,
        account: str | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Sign in, as the first administrator unless `account` names another."""
        return cls(store.sign_in(store.located(gallery), account, passphrase), models, progress)

    @classmethod
    def create(
        cls,
        gallery: Path | str | None = None,
        models: Models = None,
        *,
        passphrase: str,
        account: str | None = None,
        pack: str | None = None,
        progress: Progress = silent,
    ) -> Self:
        """A new gallery and its first administrator. Only this desk has the `recovery_key`.

        Without `pack` it takes `opencv` if that can be had within a few seconds.
        """
        path, engines = store.located(gallery), _engines(models)
        store.require_none(path)
        check_passphrase(passphrase)
        settings = Settings(pack or engines.files.default_pack())
        engines.files.fetch(settings.pack)
        session, recovery_key = store.create(path, account, passphrase, settings)
        desk = cls(session, engines, progress)
        desk.recovery_key = recovery_key
        return desk

    def close(self) -> None:
        self._index = None
        self.gallery.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def settings(self) -> Settings:
        return self.gallery.settings

    @property
    def account(self) -> Account:
        return self.gallery.account

    @property
    def engine(self) -> Engine:
        """Of the gallery's pack, which another program may have changed."""
        return self.engines[self.settings.pack]

    def index(self) -> Index:
        from station.index import Index

        engine = self.engine
        if self._index is None or self._index.engine is not engine:
            self._index = Index(self.gallery, engine)
        return self._index

    def refresh(self) -> None:
        """Re-encode, from their crops, the people whose templates another model made."""
        self.index().refresh(self.progress)

    def change_passphrase(self, passphrase: str) -> None:
        gallery, account = self.gallery, self.account
        slot = Slot.made(account, passphrase, gallery.session.secrets)
        with gallery.changing_keyring() as keyring:
            gallery.record("change passphrase")
            keyring.slots[account] = slot
        gallery.session = replace(gallery.session, slot=slot)

    def people(self, search: str = "", expired: bool = False, window: Window | None = None) -> list[Person]:
        _ = self.account
        return self.gallery.people.listed(search, expired, window)

    def person(self, person_id: str) -> Person:
        _ = self.account
        return self.gallery.people.get(person_id)

    def attempts(self, limit: int = 100, wanted: AttemptFilter | None = None) -> list[dict[str, Any]]:
        """The latest first."""
        _ = self.account
        return self.gallery.attempts.listed(wanted or AttemptFilter(), Window("at", True, limit=limit))

    def rename(self, person_id: str, name: str) -> Person:
        with self.gallery.db.transaction():
            person, name = self.person(person_id), clean_name(name)
            if name != person.name:
                self.gallery.people.set_name(person.key, name)
                self.gallery.record("rename", person.key)
            return self.person(person_id)

    def erase(self, *person_ids: str) -> None:
        self.admin.erase(*person_ids)
        self.forget_erased()

    def forget_erased(self) -> None:
        """Clear the search index in memory if anybody was erased, here or elsewhere. Searches do so by themselves."""
        if self._index:
            self._index.drop_erased()

    def take_consent(self, until: date | None = None) -> Consent:
        """Consent to the gallery's text, given now. Take it before the samples, and pass it to `enroll`."""
        settings, today = self.settings, clock.today()
        until = until or today + timedelta(settings.consent_days)
        if not 0 <= (until - today).days <= CONSENT_DAYS[1]:
            raise InputError(tr("Consent must end between today and ten years from now. Give another date."))
        return Consent(settings.consent_version, clock.stamp(), self.account.name, until.isoformat())

    def renew_consent(self, person_id: str, consent: Consent | bool) -> Person:
        with self.gallery.db.transaction():
            self._set_consent(self.person(person_id).key, self._consent(consent))
            return self.person(person_id)

    def _consent(self, consent: Consent | bool) -> Consent:
        if consent is True:
            return self.take_consent()
        if not isinstance(consent, Consent):
            raise ConsentError(tr("This needs the person's consent. Ask for it, and confirm it (--consent)."))
        return consent

    def _set_consent(self, person_key: int, consent: Consent) -> None:
        self.gallery.people.set_consent(person_key, consent)
        self.gallery.record("consent", person_key, f"text {consent.version} at {consent.at}, until {consent.until}")

    def capture(self, trait: Trait | str, source: Source) -> Sample:
        """A sample that passes the quality gate. Raises CaptureError, with the remedy, for any other."""
        return self.engine.capture(Trait(trait), source)

    def split(self, frame: Path | str | Image) -> dict[str, Image]:
        """The images that one high-resolution frame holds, as arguments for `verify` or `identify`."""
        return {trait.value: image for trait, image in self.engine.split(frame).items()}

    def enroll(
        self,
        person_id: str,
        *,
        name: str = "",
        consent: Consent | bool = False,
        face: Sequence[Source] = (),
        left: Sequence[Source] = (),
        right: Sequence[Source] = (),
        exceptions: Mapping[Trait, str] | None = None,
        allow_duplicate: bool = False,
    ) -> Person:
        """Enroll a person, or add samples to one whom they match. A refusal stores nothing."""
        person_id, name, consent = clean_id(person_id), clean_name(name), self._consent(consent)
        reasons = {Trait(trait): clean_reason(reason) for trait, reason in (exceptions or {}).items()}
        samples = self._captured(dict(zip(Trait, (face, left, right), strict=True)))
        people = self.gallery.people
        while True:
            addition = self.check_enrolment(person_id, samples, allow_duplicate)
            with self.gallery.db.transaction():
                # The checks hold no lock, and are run again if another program got there first.
                if people.find(person_id) != addition.person:
                    continue
                key = addition.person.key if addition.person else people.create(person_id, consent)
                if addition.samples:
                    people.add_samples(key, addition.samples)
                    people.set_templates(key, addition.model, addition.templates)
                    self._set_consent(key, consent)
                    self.gallery.record("enroll", key, f"{len(addition.samples)} samples")
                if name and not addition.person:
                    people.set_name(key, name)
                person = self.rename(person_id, name) if name else people.get(person_id)
                lacking = {
                    trait: why for trait, why in (person.exceptions | reasons).items() if trait not in person.traits
                }
                if lacking != person.exceptions:
                    people.set_exceptions(key, lacking)
                    self.gallery.record("record exceptions", key, ", ".join(lacking) or "none")
                return people.get(person_id)

    def check_enrolment(
        self, person_id: str, samples: Mapping[Trait, Sequence[Sample]], allow_duplicate: bool = False
    ) -> Addition:
        """Run the checks of `enroll`, and store nothing."""
        from station import enrolment

        index, person_id = self.index(), clean_id(person_id)
        if not allow_duplicate and not self.gallery.people.find(person_id):
            index.refresh(self.progress)
        current = {trait: [index.engine.capture(trait, one) for one in each] for trait, each in samples.items()}
        return enrolment.prepare(self.gallery, index, person_id, current, allow_duplicate)

    def _captured(self, sources: Mapping[Trait, Sequence[Source]]) -> dict[Trait, list[Sample]]:
        if not all(isinstance(each, list | tuple) for each in sources.values()):
            raise InputError(tr("Give the images of each trait as a list."))
        if not any(sources.values()):
            raise InputError(
                tr("There is nothing to enroll. Give an image of the face, the left eye or the right eye.")
            )
        check_room(sources)
        engine = self.engine
        engine.check_files(source for each in sources.values() for source in each)
        return {trait: list(side_by_side(partial(engine.capture, trait), each)) for trait, each in sources.items()}

    def verify(
        self, person_id: str, *, face: Source | None = None, left: Source | None = None, right: Source | None = None
    ) -> Verdict:
        """Whether the visitor is this person."""
        return self.decide(clean_id(person_id), _given(face, left, right))

    def identify(
        self, *, face: Source | None = None, left: Source | None = None, right: Source | None = None
    ) -> Verdict:
        """Who the visitor is, if anybody. The threshold tightens with the number of people searched."""
        return self.decide(None, _given(face, left, right))

    def decide(self, claimed_id: str | None, given: Mapping[Trait, Source], source: str = FILES) -> Verdict:
        """A whole visit from one image of each trait: a verification or, with no claim, an identification."""
        self.engine.check_files(given.values())
        visit = self.begin_visit(claimed_id, given)
        visit.add_all(given, source)
        return visit.finish()

    def second_opinion(self, person_id: str, samples: Mapping[Trait, Sample]) -> Opinion:
        """What the classic scheme makes of a visit's samples. It is logged, and decides nothing."""
        from station.classic.opinion import SecondOpinion
        from station.stored import from_stored

        person = self.person(person_id)
        stored = self.gallery.people.samples(person.key)
        references = {trait: [from_stored(one) for one in stored if one.trait is trait] for trait in person.traits}
        opinion = SecondOpinion(self.engines.files).compare(references, samples)
        self.gallery.record("second opinion", person.key, MATCH if opinion.agrees_match else NO_MATCH)
        return opinion

    def begin_visit(self, claimed_id: str | None, given: Collection[Trait], live: Collection[Trait] = ()) -> Visit:
        _ = self.account
        return Visit(self.gallery, self.index, self.progress, claimed_id, given, live)


def _engines(models: Models) -> Engines:
    return models if isinstance(models, Engines) else Engines(models)


def _given(*sources: Source | None) -> dict[Trait, Source]:
    return {trait: source for trait, source in zip(Trait, sources, strict=True) if source is not None}
