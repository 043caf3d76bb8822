"""Enroll, verify, identify and erase: the one API, under the window and the command line alike."""

from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from typing import Self

from station.capture.rig import Cameras
from station.desk import retention
from station.desk.administration import Administration
from station.desk.backup_schedule import BackupSchedule
from station.desk.backups import Backups
from station.desk.calls.enrolling import EnrolmentCalls
from station.desk.calls.people import PeopleCalls
from station.desk.calls.visiting import VisitCalls
from station.desk.corrections import Corrections
from station.desk.doors.api import Doors
from station.desk.doors.courier import Courier
from station.desk.entrance import Entrance, Models, Place, engines_of
from station.desk.exports import Receipt
from station.desk.passes import Passes
from station.desk.records import Records
from station.desk.review import Review
from station.desk.scanners import Scanners
from station.desk.site import Site
from station.domain.accounts import Account, Permission
from station.domain.listings import PeopleFilter
from station.domain.people import Person
from station.domain.settings import Settings
from station.domain.site import Direction
from station.errors import AccessError, GalleryError
from station.gallery.approval import Approval
from station.gallery.keyring import KeySlot
from station.gallery.sign_in import Session
from station.support import clock
from station.support.arguments import of_type
from station.support.language import tr
from station.support.progress import Progress, silent

_SIGN_IN_RUN_SECONDS = 900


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


class Desk(PeopleCalls, EnrolmentCalls, VisitCalls):
    """A gallery, open to one account, with the models to serve it. Use each instance from one thread.

    Every method checks the account as it is at that moment.
    """

    def __init__(self, session: Session, models: Models = None, progress: Progress = silent) -> None:
        super().__init__(session, engines_of(models), progress)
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
