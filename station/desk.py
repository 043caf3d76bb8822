"""Enroll, verify, identify and erase: the one API, under the window and the command line alike.

Torch is imported on first use of a model, so listing and erasing start at once.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import platformdirs

from station import assets
from station.errors import CaptureError, EnrolmentError, GalleryError, InputError
from station.gallery.records import Person, clean_id, clean_name
from station.gallery.store import Gallery, exists
from station.mdhnd.calibration import DEFAULT_FMR, threshold_for
from station.model_files import PACKS, ModelFiles
from station.policy import Policy
from station.progress import Progress, silent
from station.traits import Subset, Trait, key, subset_of
from station.verdict import REFUSED, Verdict

if TYPE_CHECKING:
    from station.arrays import Image
    from station.encoder import Encoder, Sample
    from station.mdhnd.matcher import Matcher
    from station.search import Candidates

    # An image file, pixels, or what `Desk.capture` returned.
    Source = Path | str | Image | Sample

MAX_SAMPLES = 20


def default_gallery() -> Path:
    return platformdirs.user_data_path("station", appauthor=False) / "gallery.db"


def consent_text() -> str:
    return (assets.RESOURCES / "consent.txt").read_text(encoding="utf-8").strip()


class Desk:
    """A gallery with the models to serve it. Use each instance from one thread."""

    def __init__(self, gallery: Gallery, files: ModelFiles, progress: Progress = silent) -> None:
        self.gallery, self.files, self._progress = gallery, files, progress
        self.pack = gallery.setting("pack")

    @classmethod
    def open(
        cls, gallery: Path | str | None = None, models: Path | str | None = None, progress: Progress = silent
    ) -> Self:
        files = ModelFiles(models)
        return cls(Gallery(Path(gallery or default_gallery())), files, progress)

    @classmethod
    def create(
        cls,
        gallery: Path | str | None = None,
        models: Path | str | None = None,
        pack: str | None = None,
        progress: Progress = silent,
    ) -> Self:
        """A new gallery. Without `pack` it takes `opencv` if that can be had within a few seconds."""
        path, files = Path(gallery or default_gallery()), ModelFiles(models)
        if exists(path):
            raise GalleryError(f"{path} exists already. Use it as it is, or name a new file with --gallery.")
        settings = {"pack": _checked(files, pack) if pack else files.default_pack(), "policy": Policy.EYE.value}
        return cls(Gallery(path, settings), files, progress)

    def close(self) -> None:
        self.gallery.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def encoder(self) -> Encoder:
        from station.encoder import Encoder

        return Encoder(self.files, self.pack)

    @cached_property
    def matcher(self) -> Matcher:
        from station.mdhnd.matcher import Matcher

        return Matcher(self.files, self.pack)

    @property
    def policy(self) -> Policy:
        return Policy(self.gallery.setting("policy"))

    def use_policy(self, policy: Policy | str) -> None:
        self.gallery.change_setting("policy", Policy(policy).value)

    def use_pack(self, pack: str) -> None:
        """Change the face pack and re-encode everybody. The gallery keeps its pack if the new one does not load."""
        changed = Desk(self.gallery, self.files)
        changed.pack = _checked(self.files, pack)
        self.matcher, self.encoder, self.pack = changed.matcher, changed.encoder, pack
        self.gallery.change_setting("pack", pack)
        self.refresh()

    def people(self) -> list[Person]:
        return self.gallery.people()

    def attempts(self, limit: int = 100) -> list[dict[str, Any]]:
        return self.gallery.attempts(limit)

    def erase(self, person_id: str) -> None:
        self.gallery.erase(clean_id(person_id))

    def capture(self, trait: Trait | str, source: Source) -> Sample:
        """A sample that passes the quality gate. Raises CaptureError, with the remedy, for any other."""
        trait = Trait(trait)
        try:
            sample = self.encoder.read(trait, source)
            if sample.quality.problem:
                raise CaptureError(sample.quality.problem)
        except CaptureError as error:
            raise CaptureError(f"Could not capture the {trait.label}. {error}") from None
        return sample

    def enroll(
        self,
        person_id: str,
        *,
        name: str = "",
        consent: bool = False,
        face: Sequence[Source] = (),
        left: Sequence[Source] = (),
        right: Sequence[Source] = (),
    ) -> Person:
        """Enroll a person, or add samples to one whom they match. A refusal stores nothing."""
        person_id, name = clean_id(person_id), clean_name(name)
        if consent is not True:
            raise EnrolmentError("Enrolment needs the person's consent. Ask for it, and confirm it (--consent).")
        sources = dict(zip(Trait, (face, left, right), strict=True))
        if not all(isinstance(each, list | tuple) for each in sources.values()):
            raise InputError("Give the images of each trait as a list.")
        if not any(sources.values()):
            raise InputError("There is nothing to enroll. Give an image of the face, the left eye or the right eye.")
        _check_room(sources)
        samples = [(trait, self._capture_named(trait, source)) for trait in Trait for source in sources[trait]]
        return self._store(person_id, name, samples)

    def _capture_named(self, trait: Trait, source: Source) -> Sample:
        try:
            return self.capture(trait, source)
        except CaptureError as error:
            raise CaptureError(f"{source}: {error}" if isinstance(source, str | Path) else str(error)) from None

    def _store(self, person_id: str, name: str, samples: list[tuple[Trait, Sample]]) -> Person:
        from station import enrolment

        matcher = self.matcher
        offered = {enrolment.to_stored(trait, sample): sample.embedding for trait, sample in samples}
        with self.gallery.transaction():
            stored = self.gallery.samples(person_id)
            known = {(sample.trait, sample.crop) for sample in stored}
            new = {sample: one for sample, one in offered.items() if (sample.trait, sample.crop) not in known}
            if new:
                held = enrolment.embed_stored(self.encoder, stored)
                union = enrolment.by_trait(held | new)
                _check_room(union)
                enrolment.check(matcher, enrolment.by_trait(held), enrolment.by_trait(offered), self.policy)
                templates = enrolment.make_templates(matcher, union)
                self.gallery.add(person_id, name, consent_text(), list(new))
                self.gallery.replace_templates(person_id, matcher.digest, templates)
            elif name:
                self.gallery.add(person_id, name, consent_text(), [])
            return self.gallery.person(person_id)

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

    def refresh(self) -> None:
        """Re-encode, from their crops, the people whose templates another model made. Each is saved when done."""
        if outdated := self.gallery.outdated(self.matcher.digest):
            for person_id in self._progress(outdated, "Re-encoding"):
                self._reencode(person_id)

    def _reencode(self, person_id: str) -> None:
        from station import enrolment

        with self.gallery.transaction():
            if embeddings := enrolment.embed_stored(self.encoder, self.gallery.samples(person_id)):
                templates = enrolment.make_templates(self.matcher, enrolment.by_trait(embeddings))
                self.gallery.replace_templates(person_id, self.matcher.digest, templates)

    def decide(self, claimed_id: str | None, given: Mapping[Trait, Source], source: str = "files") -> Verdict:
        """Verify a claim, or identify if there is none, and log the attempt with where its samples came from."""
        claimed = None if claimed_id is None else self.gallery.person(clean_id(claimed_id))
        if not given:
            raise InputError("There is nothing to compare. Give an image of the face, the left eye or the right eye.")
        from station.search import best_verdict

        entry = {"kind": "verify" if claimed else "identify", "source": source, "model": self.matcher.digest}
        try:
            probe = {
                trait: self.matcher.scorer.hash(trait, self.capture(trait, one).embedding)
                for trait, one in given.items()
            }
            candidates = self._candidates(claimed, subset_of(given))
        except CaptureError as error:
            entry |= {"traits": key(subset_of(given)), "decision": REFUSED, "reason": str(error)}
            self._log(claimed.id if claimed else None, entry)
            raise
        verdict = best_verdict(self.matcher, candidates, probe, threshold_for(DEFAULT_FMR / max(1, len(candidates))))
        scores = ("decision", "distance", "threshold", "face_distance", "eyes_distance", "reason")
        entry |= {"traits": key(verdict.traits)} | {name: getattr(verdict, name) for name in scores}
        person = self._log(claimed.id if claimed else verdict.person, entry)
        return replace(verdict, name=person.name) if person and verdict.matched else verdict

    def _log(self, person_id: str | None, entry: Mapping[str, object]) -> Person | None:
        """The look-up shares the log's transaction, so a person erased during the visit does not match."""
        with self.gallery.transaction():
            person = self.gallery.person(person_id) if person_id else None
            self.gallery.log_attempt(person=person_id, **entry)
        return person

    def _candidates(self, claimed: Person | None, presented: Subset) -> Candidates:
        """The current templates of everybody in question who, by the policy, may be matched on these traits."""
        from station.search import enrolled_traits

        digest, policy = self.matcher.digest, self.policy
        if claimed:
            with self.gallery.transaction():
                if not self.gallery.templates(digest, claimed.id):
                    self._reencode(claimed.id)
                everybody = self.gallery.templates(digest, claimed.id)
        else:
            self.refresh()
            everybody = self.gallery.templates(digest)
        enrolled = {person: enrolled_traits(templates) for person, templates in everybody.items()}
        lacking = {traits: policy.lacking(traits, presented) for traits in set(enrolled.values())}
        candidates = {person: everybody[person] for person, traits in enrolled.items() if not lacking[traits]}
        if everybody and not candidates:
            raise CaptureError(f"Not enough was presented: {policy.meaning}. Add the {lacking[max(lacking, key=len)]}.")
        return candidates


def _given(*sources: Source | None) -> dict[Trait, Source]:
    return {trait: source for trait, source in zip(Trait, sources, strict=True) if source is not None}


def _checked(files: ModelFiles, pack: str) -> str:
    if pack not in PACKS:
        raise InputError(f"There is no face pack {pack!r}. Choose {' or '.join(PACKS)}.")
    files.fetch(pack)
    return pack


def _check_room(samples: Mapping[Trait, Sequence[object]]) -> None:
    for trait, each in samples.items():
        if len(each) > MAX_SAMPLES:
            raise EnrolmentError(f"A person holds at most {MAX_SAMPLES} samples of the {trait.label}. Give fewer.")
