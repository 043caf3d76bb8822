"""Visitors' passes. The holder has a record without samples, whose id is the pass's number."""

import hashlib
import os
import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from station.capture import qr
from station.capture.badge import Badge, format_of
from station.capture.images import as_image
from station.capture.rig import Cameras
from station.desk import sameness
from station.desk.live import ENROLMENT_SAMPLES, Guide
from station.desk.models import GalleryModels
from station.desk.pass_checks import badge_path, one_persons, refuse_barred, refuse_doubtful, refuse_overwriting
from station.desk.pass_search import holder_of
from station.desk.records import with_profile
from station.desk.stored import Embeddings, hashes_of
from station.domain.access import Access, When
from station.domain.accounts import Permission
from station.domain.names import clean_reason
from station.domain.passes import PassError, check_rate, is_typed_pass, pass_consent_text
from station.domain.people import Consent, Kind, Person
from station.domain.reasons import Reason
from station.domain.traits import Trait, given_traits, in_words, subset_of
from station.domain.verdict import Verdict
from station.errors import ConsentError, InputError
from station.gallery import consents
from station.gallery.gallery import Gallery
from station.gallery.pass_sealing import OtherWeightsError, PassContents, open_pass, seal_pass
from station.gallery.pin import Pin
from station.mdhnd.commitment import check_offered, commit
from station.pipeline.checks import Held
from station.pipeline.encoder import Readable
from station.support import clock
from station.support.arguments import as_path, of_type
from station.support.arrays import Image
from station.support.files import private_file
from station.support.language import tr
from station.support.progress import Progress

# Numbers are drawn at random, since a counter would go back with a restore and give an old pass a new record.
_NUMBERS = range(10**9, 10**10)
_LAST_END = "last pass ends"
# The desk's own ways of taking an enrolment's samples and of deciding a visit, each with cameras, guide and waiver.
Gather = Callable[[Mapping[Trait, Sequence[Readable]], Cameras | None, Guide | None, str | None], Held]
Decide = Callable[[str, Mapping[Trait, Readable], Cameras | None, Guide | None, str | None], Verdict]


@dataclass(frozen=True)
class IssuedPass:
    """The gallery keeps no copy of the `badge`. It is `drawn` as the file that was asked for, or else as PNG."""

    holder: Person
    badge: Badge
    drawn: bytes = field(repr=False)
    cautions: list[str]

    @property
    def text(self) -> str:
        """What a scanner types for it."""
        return qr.to_text(self.badge.box)


class Passes:
    def __init__(self, gallery: Gallery, models: GalleryModels, progress: Progress, gather: Gather, decide: Decide):
        self._gallery, self._models, self._progress = gallery, models, progress
        self._gather, self._decide = gather, decide

    def take_consent(self, text: str | None = None) -> Consent:
        """Consent given now, for `issue`. `text` is the one that was shown, if it may not be the present one."""
        self._gallery.require(Permission.ENROLL)
        present = pass_consent_text(self._gallery.settings)
        if text not in (None, present):
            raise ConsentError(tr("The consent text has just been changed. Have the visitor read the new one."))
        version = hashlib.sha256(present.encode()).hexdigest()[: len(self._gallery.settings.consent_version)]
        with self._gallery.transaction():
            self._gallery.store.add_consent_text(version, present)
        return consents.taken(self._gallery, version=version)

    def check(
        self,
        name: str,
        samples: Held | None = None,
        *,
        host: str = "",
        until: When = None,
        traits: Collection[Trait] = tuple(Trait),
        allow_duplicate: str | None = None,
        without_challenge: str | None = None,
    ) -> list[str]:
        """Run the checks of `issue`, and return the cautions. Before there are samples, `traits` are those to come."""
        self._gallery.require(Permission.ENROLL)
        holder = self._new_holder(name, host, until)
        if samples is None:
            check_offered(subset_of(traits), self._gallery.settings.pack)
            return []
        samples = self._gather(samples, None, None, None)
        self._checked(holder, samples, allow_duplicate, without_challenge)
        return _cautions(samples)

    def issue(
        self,
        name: str,
        *,
        consent: Consent | bool = False,
        host: str = "",
        until: When = None,
        face: Sequence[Readable] = (),
        left: Sequence[Readable] = (),
        right: Sequence[Readable] = (),
        out: Path | str | None = None,
        cameras: Cameras | None = None,
        guide: Guide | None = None,
        allow_duplicate: str | None = None,
        without_challenge: str | None = None,
    ) -> IssuedPass:
        """A pass that ends with the day, or at `until`. If its badge cannot be written to `out`, none is issued.

        The other arguments are as for `Desk.enroll`.
        """
        self._gallery.require(Permission.ENROLL)
        gallery, given = self._gallery, dict(zip(Trait, (face, left, right), strict=True))
        consent = self.take_consent() if consent is True else consents.checked(gallery, consent)
        holder, target = self._new_holder(name, host, until), None if out is None else badge_path(out)
        samples = self._gather(given, cameras, guide, without_challenge)
        if target:
            refuse_overwriting(target, (image for each in given.values() for image in each))
        embeddings, look_alikes = self._checked(holder, samples, allow_duplicate, without_challenge)
        badge = self._badge(holder, embeddings)
        drawn = badge.drawn(format_of(target) if target else "png")
        with gallery.transaction():
            self._record(holder, consent, ", ".join(embeddings))
            if without_challenge:
                gallery.record("waive challenge", holder.key, note=clean_reason(without_challenge))
            if allow_duplicate:
                gallery.record("allow duplicate", holder.key, note=clean_reason(allow_duplicate))
            for other in look_alikes:
                gallery.record("has a look-alike", other.key)
            # Last, so that a failure undoes the record. A badge without a record opens nothing.
            if target:
                with private_file(target) as file:
                    file.write(drawn)
            return IssuedPass(gallery.person(holder.id), badge, drawn, _cautions(samples, badge.undrawn))

    def save(self, issued: IssuedPass, out: Path | str) -> None:
        """Write the badge of a pass that was issued without `out`."""
        self._gallery.require(Permission.ENROLL)
        of_type(issued, IssuedPass, tr("The pass")).badge.save(badge_path(out))

    def _new_holder(self, name: str, host: str, until: When) -> Person:
        """As the record would be. Raises PassError where the false match rate cannot be vouched for."""
        settings = self._gallery.settings
        profile = {"name": name, "host": host, "access_until": until}
        holder = with_profile(Person(str(secrets.choice(_NUMBERS)), kind=Kind.PASS), profile)
        if not holder.name:
            raise InputError(tr("The name is empty. A badge must show the visitor's name."))
        if holder.access.hindrance or _end_of(holder).date() > clock.today() + timedelta(settings.consent_days):
            raise InputError(
                tr("A pass must end between now and {days} days from now. Check the time.", days=settings.consent_days)
            )
        check_rate(settings)
        self._models.index()
        if not ((pin := Pin.read(self._gallery.store)) and pin.release):
            raise PassError(Reason.PASS_OWN_WEIGHTS.words, Reason.PASS_OWN_WEIGHTS)
        return holder

    def _checked(
        self, holder: Person, samples: Held, allow_duplicate: str | None, without_challenge: str | None
    ) -> tuple[Embeddings, list[Person]]:
        """The embeddings, and the look-alikes whom a supervisor has allowed."""
        gallery, index, allowed = self._gallery, self._models.index(), self._gallery.overriding(allow_duplicate)
        samples = {trait: each for trait, each in samples.items() if each}
        embeddings, flipped = one_persons(gallery, index, samples, gallery.overriding(without_challenge))
        index.refresh(self._progress)
        look_alikes = list(filter(None, map(gallery.find, sameness.look_alikes(index, embeddings, flipped, ()))))
        refuse_barred(gallery, look_alikes, subset_of(samples))
        if not allowed:
            refuse_doubtful(gallery, look_alikes, holder.name, subset_of(samples))
        return embeddings, look_alikes

    def _badge(self, holder: Person, embeddings: Embeddings) -> Badge:
        matcher, number, end = self._models.index().engine.matcher, int(holder.id), _end_of(holder)
        commitment = commit(hashes_of(matcher, embeddings), matcher.scorer.decoder.code)
        contents = PassContents(number, end, commitment.traits, commitment.to_bytes())
        box = seal_pass(self._gallery.session.secrets, contents, matcher.digest)
        return Badge(holder.name, holder.host, number, end, box)

    def _record(self, holder: Person, consent: Consent, traits: str) -> None:
        """Inside a transaction. The consent lasts until the record is erased."""
        gallery = self._gallery
        if gallery.find(holder.id):
            raise InputError(tr("The number that was drawn for the pass is taken. Try again."), "id_taken")
        kept_until = _end_of(holder).date() + timedelta(gallery.settings.visitor_days)
        gallery.set_consent(holder, replace(consent, until=kept_until.isoformat(), fixed=True))
        gallery.record("issue pass", holder.key, f"{traits}; access {holder.access}")
        gallery.store.pin(_LAST_END, max(holder.access.until, gallery.store.pinned(_LAST_END) or ""))

    def revoke(self, number: int | str, reason: str) -> Person:
        """For good. The record stays until its time is up, and a holder who is on site stays on the roll call."""
        self._gallery.require(Permission.ENROLL)
        gallery, reason = self._gallery, clean_reason(reason)
        with gallery.transaction():
            if not (holder := holder_of(gallery, of_type(number, int | str, tr("The number")))):
                message = tr("There is no pass {number}. Check the number on the badge.", number=number)
                raise InputError(message, Reason.UNKNOWN_ID)
            if not holder.revoked:
                end = min(holder.access.until, clock.stamp(clock.now() - timedelta(seconds=1)))
                holder = gallery.set_access(holder, Access(end, end, holder.access.bar))
                gallery.record("revoke pass", holder.key, note=reason)
            return holder

    def expected(self) -> bool:
        """Whether any pass is recent enough to be shown. Until then, a camera need not be searched for one."""
        self._gallery.require(Permission.VIEW)
        oldest = clock.stamp(clock.now() - timedelta(self._gallery.settings.visitor_days))
        return (self._gallery.store.pinned(_LAST_END) or "") >= oldest

    def seen_in(self, picture: Path | str | Image) -> str | None:
        """The pass that a frame, an image or a PDF shows, as a scanner would type it. A file must show one."""
        self._gallery.require(Permission.VISIT)
        if isinstance(picture, str | os.PathLike):
            return qr.to_text(qr.from_file(as_path(picture)))
        box = qr.from_frame(as_image(picture, Trait.FACE))
        return qr.to_text(box) if box else None

    def holder(self, text: str) -> Person | None:
        """The record of the pass that a scanner typed, if there is one. This is no attempt, and is not logged."""
        self._gallery.require(Permission.VISIT)
        box, weights = qr.from_text(of_type(text, str, tr("The pass"))), self._models.engine.matcher.digest
        try:
            return holder_of(self._gallery, open_pass(self._gallery.session.secrets, box, weights).number)
        except InputError as error:
            return holder_of(self._gallery, error.number) if isinstance(error, OtherWeightsError) else None

    def verify(
        self,
        shown: Path | str | Image,
        *,
        face: Readable | None = None,
        left: Readable | None = None,
        right: Readable | None = None,
        cameras: Cameras | None = None,
        guide: Guide | None = None,
        without_challenge: str | None = None,
    ) -> Verdict:
        """Whether the visitor is the holder of a pass: a file, a picture, or the text that a scanner typed.

        `Desk.begin_visit` takes that text in the place of an id.
        """
        self._gallery.require(Permission.VISIT)
        is_text = isinstance(shown, str) and is_typed_pass(shown) and not Path(shown).exists()
        if not (typed := str(shown) if is_text else self.seen_in(shown)):
            raise InputError(tr("The picture shows no pass. Give a sharp one of the whole code."), "pass_unreadable")
        return self._decide(typed, given_traits(face, left, right), cameras, guide, without_challenge)


def _end_of(holder: Person) -> datetime:
    return datetime.fromisoformat(holder.access.until).astimezone()


def _cautions(samples: Held, undrawn: str = "") -> list[str]:
    found = []
    if few := [trait for trait, each in samples.items() if 0 < len({one.origin for one in each}) < ENROLMENT_SAMPLES]:
        words = tr(
            "With under three samples of the {traits}, a pass refuses its holder more often.", traits=in_words(few)
        )
        found.append(words)
    if undrawn:
        found.append(tr("No font on this computer has {letters}, so the badge shows boxes instead.", letters=undrawn))
    return found
