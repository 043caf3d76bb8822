"""Enroll, verify, identify and erase: the one API, under the window and the command line alike."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from station.desk import pinning
from station.desk.administration import Administration
from station.desk.engine import Engine, Engines
from station.desk.visit import Visit
from station.domain.people import Consent, Excerpt, Person, check_room, clean_id, clean_name, clean_reason
from station.domain.settings import Settings
from station.domain.traits import Trait, in_words
from station.domain.verdict import FILES, MATCH, NO_MATCH, Verdict
from station.errors import EnrolmentError, InputError
from station.gallery import consents, store
from station.gallery.attempts import AttemptFilter
from station.gallery.keyring import Account, KeySlot, check_passphrase
from station.gallery.store import Gallery, Session
from station.runtime.model_files import check_pack
from station.support.arguments import as_count, of_type, one_of
from station.support.cores import parallel_map
from station.support.language import tr
from station.support.progress import Progress, silent

if TYPE_CHECKING:
    from station.desk.engine import Source
    from station.desk.enrolment import Enrolment
    from station.desk.index import Index
    from station.papers.classic.opinion import Opinion
    from station.pipeline.encoder import Sample
    from station.support.arrays import Image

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

        Without `pack` it takes `opencv` if that is at hand, or the hub answers within a few seconds.
        """
        path, engines = store.located(gallery), _engines(models)
        store.require_none(path)
        check_passphrase(passphrase)
        files, pack = engines.files, engines.files.default_pack(progress) if pack is None else pack
        check_pack(pack)
        files.fetch(pack, progress)
        pin = pinning.pin_of(files, pack, files.fingerprint(pack))
        session, recovery_key = store.create(path, account, passphrase, Settings(pack), pin)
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
        """The way to every decision and every template, so it is closed to models that the gallery does not pin."""
        from station.desk.index import Index

        pinning.require(self.gallery, engine := self.engine)
        if self._index is None or self._index.engine is not engine:
            self._index = Index(self.gallery, engine)
        return self._index

    def refresh(self) -> None:
        """Re-encode, from their crops, the people whose templates another model made."""
        self.index().refresh(self.progress)

    def change_passphrase(self, passphrase: str) -> None:
        gallery, account = self.gallery, self.account
        slot = KeySlot.made(account, passphrase, gallery.session.secrets)
        with gallery.changing_keyring() as keyring:
            gallery.record("change passphrase")
            keyring.slots[account] = slot
        gallery.session = replace(gallery.session, slot=slot)

    def people(
        self, search: str = "", expired: bool = False, window: Excerpt | None = None, needing_samples: bool = False
    ) -> list[Person]:
        _ = self.account
        return self.gallery.people.listed(search, expired, window, needing_samples)

    def person(self, person_id: str) -> Person:
        _ = self.account
        return self.gallery.people.get(person_id)

    def attempts(self, limit: int = 100, wanted: AttemptFilter | None = None) -> list[dict[str, Any]]:
        """The latest first."""
        _ = self.account
        return self.gallery.attempts.listed(
            wanted or AttemptFilter(), Excerpt("at", True, limit=as_count(limit, tr("The limit")))
        )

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

    def take_consent(self, until: date | None = None, version: str | None = None) -> Consent:
        """Consent given now. Take it before the samples, and pass it to `enroll`.

        `version` is that of the text that was shown, if it may not be the gallery's present one.
        """
        return consents.taken(self.gallery, until, version)

    def renew_consent(self, person_id: str, consent: Consent | bool) -> Person:
        with self.gallery.db.transaction():
            self.gallery.set_consent(self.person(person_id), consents.checked(self.gallery, consent))
            return self.person(person_id)

    def capture(self, trait: Trait | str, source: Source) -> Sample:
        """A sample that passes the quality gate. Raises CaptureError, with the remedy, for any other."""
        return self.engine.capture(one_of(trait, Trait), source)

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
        frames: Sequence[Path | str | Image] = (),
        exceptions: Mapping[Trait, str] | None = None,
        allow_duplicate: str | None = None,
        vouch: str | None = None,
    ) -> Person:
        """Enroll a person, or add samples to one whom they match. A refusal stores no sample.

        `allow_duplicate` is an administrator's reason for enrolling a look-alike, and `vouch` that for giving new
        samples to a person whose stored ones cannot be used.
        """
        person_id, name, consent = clean_id(person_id), clean_name(name), consents.checked(self.gallery, consent)
        samples = self._captured(dict(zip(Trait, (face, left, right), strict=True)), frames)
        while True:
            enrolment = self.check_enrolment(person_id, samples, exceptions, allow_duplicate, vouch)
            # A frame offers every trait.
            if frames and (missing := enrolment.unoffered):
                raise EnrolmentError(
                    tr(
                        "No frame shows a usable {traits}. Take another, or record why that cannot be done (--cannot).",
                        traits=in_words(missing, "or"),
                    )
                )
            with self.gallery.db.transaction():
                if enrolment.still_holds():
                    person = enrolment.save(name, consent)
                    return self.rename(person_id, name) if name else person

    def check_enrolment(
        self,
        person_id: str,
        samples: Mapping[Trait, Sequence[Sample]],
        exceptions: Mapping[Trait, str] | None = None,
        allow_duplicate: str | None = None,
        vouch: str | None = None,
    ) -> Enrolment:
        """Run the checks of `enroll`, and store no sample."""
        from station.desk.enrolment import Enrolment, EnrolmentRequest

        given = of_type(exceptions, Mapping | None, tr("The exceptions")) or {}
        reasons = {one_of(trait, Trait): clean_reason(reason) for trait, reason in given.items()}
        overrides, index = (self.overriding(allow_duplicate), self.overriding(vouch)), self.index()
        current = {trait: [index.engine.capture(trait, one) for one in each] for trait, each in samples.items()}
        return Enrolment(
            self.gallery, index, self.progress, EnrolmentRequest(clean_id(person_id), current, reasons, *overrides)
        )

    def overriding(self, reason: str | None) -> str:
        """The reason for setting a check aside, which only an administrator may do; empty if none is given."""
        if reason is None or reason is False:  # type: ignore[comparison-overlap]
            return ""
        self.gallery.require_administrator()
        if not isinstance(reason, str):
            raise InputError(tr("Setting a check aside takes a reason. Give it as text."))
        return clean_reason(reason)

    def _captured(
        self, given: Mapping[Trait, Sequence[Source]], frames: Sequence[Path | str | Image]
    ) -> dict[Trait, list[Sample]]:
        if not all(isinstance(each, list | tuple) for each in (*given.values(), frames)):
            raise InputError(tr("Give the images of each trait as a list."))
        parts = [self.engine.split(frame) for frame in frames]
        sources = {trait: [*each, *(part[trait] for part in parts if trait in part)] for trait, each in given.items()}
        if not any(sources.values()):
            raise InputError(
                tr("There is nothing to enroll. Give an image of the face, the left eye or the right eye.")
            )
        check_room(sources)
        engine = self.engine
        engine.check_files(source for each in sources.values() for source in each)
        return {trait: list(parallel_map(partial(engine.capture, trait), each)) for trait, each in sources.items()}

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
        from station.desk.stored import embed_stored, from_stored
        from station.papers.classic.opinion import SecondOpinion

        person = self.person(person_id)
        stored = self.gallery.people.samples(person.key)
        if person.unusable:
            stored = list(embed_stored(self.engine.encoder, stored))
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
