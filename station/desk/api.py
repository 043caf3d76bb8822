"""Enroll, verify, identify and erase: the one API, under the window and the command line alike."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from station.capture.rig import Cameras
from station.desk import retention
from station.desk.administration import Administration
from station.desk.backup_schedule import BackupSchedule
from station.desk.backups import Backups
from station.desk.corrections import Corrections
from station.desk.doors.api import Doors
from station.desk.doors.courier import Courier
from station.desk.engine import Engine
from station.desk.enrolment import Enrolment, challenges_enrolments
from station.desk.enrolment_request import EnrolmentRequest, read_samples
from station.desk.entrance import Entrance, Models, Place, engines_of
from station.desk.exports import Receipt
from station.desk.importing import ImportReport, import_people
from station.desk.live import Guide, LiveCapture
from station.desk.live_visit import LiveVisit
from station.desk.models import GalleryModels
from station.desk.passes import Passes
from station.desk.records import Records, with_profile
from station.desk.review import Review
from station.desk.scanners import Scanners
from station.desk.site import Site
from station.desk.stored import crops_of, embed_stored, from_stored
from station.desk.visit import Visit
from station.domain.accounts import Account, Permission
from station.domain.listings import EVERY_ATTEMPT, AttemptFilter, Excerpt, PeopleFilter
from station.domain.liveness import Liveness
from station.domain.names import clean_id, clean_name
from station.domain.people import Consent, Person
from station.domain.settings import Settings
from station.domain.site import Direction
from station.domain.sources import Source
from station.domain.traits import Subset, Trait, in_words
from station.domain.verdict import Decision, Verdict
from station.errors import AccessError, EnrolmentError, GalleryError, InputError, WaitError
from station.gallery import consents
from station.gallery.approval import Approval
from station.gallery.gallery import Gallery
from station.gallery.keyring import KeySlot
from station.gallery.sign_in import Session
from station.pipeline.checks import Held
from station.pipeline.encoder import Readable, Sample
from station.pipeline.session import CaptureSession, Guidance
from station.runtime.model_files import ModelFiles
from station.support import clock
from station.support.arguments import as_count, of_type, one_of
from station.support.arrays import Image
from station.support.language import tr
from station.support.progress import Progress, silent


class Advises(Protocol):
    @property
    def agrees_match(self) -> bool: ...


_SIGN_IN_RUN_SECONDS = 900
Advice = TypeVar("Advice", bound=Advises)


@dataclass(frozen=True)
class Status:
    """What a window keeps in view. `last_backup` is a stamp, or empty. Only a scheduled backup can be overdue.

    `changes` differs after any write, on a new day, and when a backup falls overdue.
    """

    account: Account
    settings: Settings
    desk: str
    direction: Direction
    on_site: int
    people: int
    expired: int
    needing_samples: int
    last_backup: str
    backup_overdue: bool
    changes: object


class Desk:
    """A gallery, open to one account, with the models to serve it. Use each instance from one thread.

    Every method checks the account as it is at that moment.
    """

    def __init__(self, session: Session, models: Models = None, progress: Progress = silent) -> None:
        self.engines, self.progress = engines_of(models), progress
        self.gallery = Gallery(session)
        self._models = GalleryModels(self.gallery, self.engines)
        self._schedule = BackupSchedule(self.gallery)
        self.backups = Backups(self._schedule)
        self.admin = Administration(self.gallery, self._models, self._schedule, progress)
        self.review = Review(self.gallery, self._models, progress)
        self.records, self.site = Records(self.gallery), Site(self.gallery)
        self.corrections = Corrections(self.gallery, self._models, progress)
        self.scanners = Scanners(self.gallery)
        self.doors, self._courier = Doors(self.gallery), Courier(self.gallery)
        self.passes = Passes(self.gallery, self._models, progress, self._gather, self._decide)
        self.recovery_key: str | None = None
        # A full disk must not keep anybody from reading the gallery.
        with suppress(GalleryError):
            retention.apply(self.gallery)

    @classmethod
    def open(
        cls,
        gallery: Place = None,
        models: Models = None,
        *,
        passphrase: str,
        account: str | None = None,
        desk: str | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Sign in, as the first administrator unless `account` names another.

        `desk` is this desk's name, if not the one that this computer keeps.
        """
        opened = cls(Entrance(gallery, desk).sign_in(account, passphrase), models, progress)
        with suppress(GalleryError):
            opened.note_sign_in(always=False)
        return opened

    @classmethod
    def create(
        cls,
        gallery: Place = None,
        models: Models = None,
        *,
        passphrase: str,
        account: str | None = None,
        desk: str | None = None,
        pack: str | None = None,
        progress: Progress = silent,
    ) -> Self:
        """A new gallery and its first administrator. Only this desk has the `recovery_key`.

        Without `pack` it takes `opencv` if that is at hand, or the hub answers within a few seconds.
        """
        entrance, engines = Entrance(gallery, desk), engines_of(models)
        session, recovery_key = entrance.create(account, passphrase, engines.files, pack, progress)
        created = cls(session, engines, progress)
        created.recovery_key = recovery_key
        created.gallery.store.pin(created._last_sign_in, clock.stamp())
        return created

    def close(self) -> None:
        self._courier.close()
        self._models.close()
        self.gallery.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def session(self) -> Session:
        """For opening a desk on another thread, without the passphrase."""
        return self.gallery.session

    @property
    def settings(self) -> Settings:
        return self.gallery.settings

    @property
    def account(self) -> Account:
        return self.gallery.account

    @property
    def engine(self) -> Engine:
        return self._models.engine

    def status(self, known: Status | None = None) -> Status:
        """It is `known` itself, at next to no cost, if nothing has changed."""
        self.gallery.require(Permission.VIEW)
        written, backup = self.gallery.store.changes, self._schedule.age()
        people, changes = self.gallery.people, (written, clock.today(), backup)
        if known and known.changes == changes:
            return known
        self._models.drop_erased()
        expired, needing = people.count(PeopleFilter(expired=True)), people.count(PeopleFilter(needing_samples=True))
        on_site = people.count(PeopleFilter(on_site=True))
        return Status(
            self.account, self.settings, *self.site.desk(), on_site, people.count(), expired, needing, *backup, changes
        )

    def upkeep(self) -> None:
        """Do what is due: feeds, retention, a backup, and erasures owed to backups. Call it about every minute.

        It costs next to nothing otherwise. A backup that fails is logged as a warning, and tried again.
        """
        self.gallery.require(Permission.VIEW)
        self._courier.nudge()
        retention.apply(self.gallery)
        self._schedule.keep_up()

    def note_sign_in(self, always: bool = True) -> None:
        """Commands and programs sign in at every call, so unless `always` a run of sign-ins is logged as one."""
        self.gallery.require(Permission.VIEW)
        last = self.gallery.store.pinned(self._last_sign_in)
        if always or not last or clock.seconds_since(last) > _SIGN_IN_RUN_SECONDS:
            with self.gallery.transaction():
                self.gallery.store.pin(self._last_sign_in, clock.stamp())
                self.gallery.audit.add(self.account.name, "sign in", detail=self.gallery.desk)

    @property
    def _last_sign_in(self) -> str:
        return f"sign-in of {self.account.name} at {self.gallery.desk}"

    def approval(self, account: str, passphrase: str) -> Approval:
        """A supervisor's, for `approved`. It holds for ten minutes. A wrong passphrase is logged."""
        self.gallery.require(Permission.VIEW)
        try:
            return Approval.given(self.gallery.keyring, account, passphrase)
        except AccessError:
            self.gallery.record("approval refused")
            raise

    def approved(self, approval: Approval | None) -> AbstractContextManager[None]:
        """Inside it this account may do what a supervisor may, and the log says who approved."""
        self.gallery.require(Permission.VIEW)
        return self.gallery.approved(of_type(approval, Approval | None, tr("The approval")))

    def warm_up(self) -> None:
        """Load the models and run them once, so that the first visitor does not wait."""
        self.gallery.require(Permission.VIEW)
        self.engine.warm_up()

    def refresh(self) -> None:
        """Re-encode, from their crops, the people whose templates another model made."""
        self.gallery.require(Permission.VIEW)
        self._models.index().refresh(self.progress)

    def change_passphrase(self, passphrase: str, current: str | None = None) -> None:
        """A shell that stays signed in gives the `current` one, or whoever found it could take the account over."""
        self.gallery.require(Permission.VIEW)
        gallery, account = self.gallery, self.account
        if current is not None:
            gallery.keyring.slots[account].unlock(current)
        slot = KeySlot.made(account, passphrase, gallery.session.secrets)
        with gallery.changing_keyring() as keyring:
            gallery.record("change passphrase")
            keyring.slots[account] = slot
        gallery.session = replace(gallery.session, slot=slot)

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

    def rename(self, person_id: str, name: str) -> Person:
        self.gallery.require(Permission.ENROLL)
        return self.records.amend(person_id, name=name)

    def erase(self, *person_ids: str) -> Receipt:
        self.gallery.require(Permission.ERASE)
        gallery, people = self.gallery, tuple(map(self.gallery.person, person_ids))
        with gallery.erasing():
            gallery.erase([person.key for person in people])
            receipt = Receipt(
                people, clock.stamp(), self.account.name, self.settings.site, gallery.store.events.latest()
            )
        self._models.drop_erased()
        cleared, owed = self._schedule.pass_on_erasures()
        return replace(receipt, backups_cleared=cleared, backups_owed=owed)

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

    def capture(self, trait: Trait | str, source: Readable) -> Sample:
        """A sample that passes the quality gate. Raises CaptureError, with the remedy, for any other."""
        self.gallery.require(Permission.VISIT)
        return self.engine.capture(one_of(trait, Trait), source)

    def split(self, frame: Path | str | Image) -> dict[str, Image]:
        """The images that one high-resolution frame holds, as arguments for `verify` or `identify`."""
        self.gallery.require(Permission.VISIT)
        return {trait.value: image for trait, image in self.engine.split(frame).items()}

    def cameras(self) -> Cameras:
        """Those that were chosen on this computer. A change of them is audited."""
        self.gallery.require(Permission.VISIT)
        cameras = Cameras()
        cameras.trusted = self.scanners.approved()
        cameras.on_choice.append(self.note_camera_change)
        return cameras

    def note_camera_change(self, description: str) -> None:
        self.gallery.require(Permission.VISIT)
        self.gallery.record("change camera", detail=description)

    def begin_capture(self, cameras: Cameras, without_challenge: str | None = None) -> LiveCapture:
        """For a shell that takes an enrolment's samples step by step. A failed challenge is logged."""
        self.gallery.require(Permission.ENROLL)
        challenge = challenges_enrolments(self.gallery, self.gallery.overriding(without_challenge))
        return self._live_capture(cameras, challenge, self._log_failed_challenge)

    def _log_failed_challenge(self, guidance: Guidance) -> None:
        details = {"traits": Trait.FACE, "liveness": Liveness.FAILED, "reason_codes": [guidance.reason]}
        self.gallery.log_attempt("enroll", None, Decision.NOT_LIVE, details | {"source": Source.CAMERA})

    def _live_capture(self, cameras: Cameras, challenge: bool, on_failure: Guide | None = None) -> LiveCapture:
        of_type(cameras, Cameras, tr("The cameras"))
        session = CaptureSession(self.engine.encoder, self.engine.checks, cameras.one_camera, challenge=challenge)
        return LiveCapture(session, cameras, on_failure)

    def enroll(
        self,
        person_id: str,
        *,
        name: str = "",
        profile: Mapping[str, Any] | None = None,
        consent: Consent | bool = False,
        face: Sequence[Readable] = (),
        left: Sequence[Readable] = (),
        right: Sequence[Readable] = (),
        frames: Sequence[Path | str | Image] = (),
        cameras: Cameras | None = None,
        guide: Guide | None = None,
        exceptions: Mapping[Trait, str] | None = None,
        allow_duplicate: str | None = None,
        vouch: str | None = None,
        without_challenge: str | None = None,
    ) -> Person:
        """Enroll a person, or add samples to one whom they match. A refusal stores no sample.

        `cameras` capture each trait that they can and that has neither an image nor an exception. `allow_duplicate` is
        the reason for enrolling a look-alike, and `vouch` that for giving new samples to a person whose stored ones
        cannot be used. `without_challenge` is that for sparing somebody who cannot turn their head. `profile` has
        further fields of the record, as for `records.amend`.
        """
        self.gallery.require(Permission.ENROLL)
        of_type(profile, Mapping | None, tr("The profile"))
        profile = dict(profile or {}) | ({"name": name} if clean_name(name) else {})
        consent = consents.checked(self.gallery, consent)
        # So that a slip in the profile is found before anybody is photographed.
        with_profile(self.gallery.find(person_id) or Person(person_id), profile).check_enrollable()
        request = EnrolmentRequest.checked(
            self.gallery, person_id, exceptions, allow_duplicate, vouch, without_challenge
        )
        given = dict(zip(Trait, (face, left, right), strict=True))
        samples = self._gather(given, cameras, guide, without_challenge, frames, request.exceptions)
        if not any(samples.values()):
            raise InputError(
                tr("There is nothing to enroll. Give an image of the face, the left eye or the right eye.")
            )
        while True:
            enrolment = Enrolment(self.gallery, self._models.index(), self.progress, request, samples)
            # A frame offers every trait.
            if frames and (unoffered := enrolment.unoffered):
                raise EnrolmentError(
                    tr(
                        "No frame shows a usable {traits}. Take another, or record why that cannot be done (--cannot).",
                        traits=in_words(unoffered, "or"),
                    )
                )
            with self.gallery.transaction():
                if enrolment.still_holds():
                    return enrolment.save(profile, consent)

    def _gather(
        self,
        given: Mapping[Trait, Sequence[Readable]],
        cameras: Cameras | None,
        guide: Guide | None,
        waiver: str | None,
        frames: Sequence[Path | str | Image] = (),
        excepted: Collection[Trait] = (),
    ) -> Held:
        samples = read_samples(self.engine, given, frames)
        if cameras is not None:
            capture = self.begin_capture(cameras, waiver)
            missing = [trait for trait in _in_view(cameras) if not (samples[trait] or trait in excepted)]
            samples |= capture.samples(missing, guide)
        return samples

    def check_enrolment(
        self,
        person_id: str,
        samples: Held,
        exceptions: Mapping[Trait, str] | None = None,
        allow_duplicate: str | None = None,
        vouch: str | None = None,
        without_challenge: str | None = None,
    ) -> Enrolment:
        """Run the checks of `enroll`, and store no sample."""
        self.gallery.require(Permission.ENROLL)
        request = EnrolmentRequest.checked(
            self.gallery, person_id, exceptions, allow_duplicate, vouch, without_challenge
        )
        if known := self.gallery.find(person_id):
            known.check_enrollable()
        return Enrolment(self.gallery, self._models.index(), self.progress, request, samples)

    def import_people(self, source: Path | str, **options: Any) -> ImportReport:
        """Enroll everybody in a list or a folder. The options are those of `importing.import_people`."""
        self.gallery.require(Permission.ENROLL)
        return import_people(self.gallery, self._models, self.enroll, self.progress, source, **options)

    def verify(
        self,
        person_id: str,
        *,
        face: Readable | None = None,
        left: Readable | None = None,
        right: Readable | None = None,
        cameras: Cameras | None = None,
        guide: Guide | None = None,
        without_challenge: str | None = None,
    ) -> Verdict:
        """Whether the visitor is this person. `cameras` capture the traits that have no image."""
        self.gallery.require(Permission.VISIT)
        return self._decide(clean_id(person_id), _given(face, left, right), cameras, guide, without_challenge)

    def identify(
        self,
        *,
        face: Readable | None = None,
        left: Readable | None = None,
        right: Readable | None = None,
        cameras: Cameras | None = None,
        guide: Guide | None = None,
        without_challenge: str | None = None,
    ) -> Verdict:
        """Who the visitor is, if anybody. The threshold tightens with the number of people searched."""
        self.gallery.require(Permission.VISIT)
        return self._decide(None, _given(face, left, right), cameras, guide, without_challenge)

    def _decide(
        self,
        claimed_id: str | None,
        given: Mapping[Trait, Readable],
        cameras: Cameras | None,
        guide: Guide | None,
        waiver: str | None,
    ) -> Verdict:
        self.engine.check_files(given.values())
        if cameras is not None:
            _in_view(cameras)
            return self.begin_visit(claimed_id, given, cameras, waiver).run(guide)
        visit = Visit(self.gallery, self._models.index, self.progress, claimed_id, given)
        visit.add_images(given)
        return visit.finish()

    def begin_visit(
        self,
        claimed_id: str | None,
        given: Mapping[Trait, Readable],
        cameras: Cameras,
        without_challenge: str | None = None,
    ) -> LiveVisit:
        """For a shell that goes through a verification or, with no claim, an identification step by step.

        The claim may be the text of a pass.
        """
        self.gallery.require(Permission.VISIT)
        waiver = self.gallery.overriding(without_challenge)
        visit = Visit(self.gallery, self._models.index, self.progress, claimed_id, given, cameras.traits, waiver)
        return LiveVisit(visit, self._live_capture(cameras, visit.needs_challenge), given)

    def second_opinion(
        self,
        person_id: str,
        samples: Mapping[Trait, Sample],
        adviser: Callable[[ModelFiles, Held, Mapping[Trait, Sample]], Advice],
    ) -> Advice:
        """What another scheme makes of a visit's samples beside the stored ones. It is logged, and decides nothing."""
        self.gallery.require(Permission.VISIT)
        person = self.gallery.person(person_id)
        stored = self.gallery.people.samples(person.key)
        if person.unusable:
            stored = list(embed_stored(self.engine.encoder, stored))
        references = {trait: [from_stored(one) for one in stored if one.trait is trait] for trait in person.traits}
        advice = adviser(self.engines.files, references, samples)
        self.gallery.record("second opinion", person.key, Decision.MATCH if advice.agrees_match else Decision.NO_MATCH)
        return advice


def _in_view(cameras: Cameras) -> Subset:
    if not of_type(cameras, Cameras, tr("The cameras")).traits:
        raise InputError(tr("No camera is chosen. Choose one first (`station cameras use`)."))
    return cameras.traits


def _given(*images: Readable | None) -> dict[Trait, Readable]:
    return {trait: image for trait, image in zip(Trait, images, strict=True) if image is not None}
