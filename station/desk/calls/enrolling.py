"""Enrolling one person, or many from a list."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from station.capture.rig import Cameras
from station.desk.calls.base import DeskBase, in_view
from station.desk.enrolment import Enrolment, challenges_enrolments
from station.desk.enrolment_request import EnrolmentRequest, read_samples
from station.desk.importing import ImportReport, import_people
from station.desk.live import Guide, LiveCapture
from station.desk.records import with_profile
from station.domain.accounts import Permission
from station.domain.liveness import Liveness
from station.domain.names import clean_name
from station.domain.people import Consent, Person
from station.domain.sources import Source
from station.domain.traits import Trait, in_words
from station.domain.verdict import Decision
from station.errors import EnrolmentError, InputError
from station.gallery import consents
from station.pipeline.checks import Held
from station.pipeline.encoder import Readable
from station.pipeline.session import Guidance
from station.support.arguments import of_type
from station.support.arrays import Image
from station.support.language import tr


class EnrolmentCalls(DeskBase):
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
            missing = [trait for trait in in_view(cameras) if not (samples[trait] or trait in excepted)]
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

    def begin_capture(self, cameras: Cameras, without_challenge: str | None = None) -> LiveCapture:
        """For a shell that takes an enrolment's samples step by step. A failed challenge is logged."""
        self.gallery.require(Permission.ENROLL)
        challenge = challenges_enrolments(self.gallery, self.gallery.overriding(without_challenge))
        return self._live_capture(cameras, challenge, self._log_failed_challenge)

    def _log_failed_challenge(self, guidance: Guidance) -> None:
        details = {"traits": Trait.FACE, "liveness": Liveness.FAILED, "reason_codes": [guidance.reason]}
        self.gallery.log_attempt("enroll", None, Decision.NOT_LIVE, details | {"source": Source.CAMERA})
