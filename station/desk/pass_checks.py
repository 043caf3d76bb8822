"""The checks before a pass is issued. None of them stores a sample."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from station.capture.badge import format_of
from station.desk import sameness
from station.desk.enrolment import challenges_enrolments
from station.desk.index import Index
from station.desk.pass_search import barred_people
from station.desk.stored import Embeddings
from station.domain.liveness import Liveness
from station.domain.passes import PassError
from station.domain.people import Person
from station.domain.reasons import Reason
from station.domain.traits import Subset, Trait, in_words, key, subset_of
from station.domain.verdict import Decision
from station.errors import DuplicateError, EnrolmentError, InputError
from station.gallery.gallery import Gallery
from station.gallery.keyring import key_file
from station.mdhnd.commitment import check_offered
from station.pipeline.checks import Held
from station.pipeline.encoder import Readable
from station.support.arguments import as_path
from station.support.language import tr
from station.support.text import searchable


def one_persons(gallery: Gallery, index: Index, samples: Held, waiver: str) -> tuple[Embeddings, Embeddings]:
    """The embeddings of samples that are fit for a pass, and those of the eyes as `Encoder.flipped` gives them."""
    engine = index.engine
    check_offered(subset_of(samples), engine.pack)
    faces = samples.get(Trait.FACE, ())
    unproven = any(face.source.can_be_live and face.liveness is not Liveness.PASSED for face in faces)
    if unproven and challenges_enrolments(gallery, waiver):
        raise EnrolmentError(Reason.UNPROVEN.words, Reason.UNPROVEN)
    embeddings = {trait: [sample.embedding for sample in each] for trait, each in samples.items()}
    flipped = engine.encoder.flipped({trait: each[0] for trait, each in samples.items()})
    sameness.check_consistent(engine.matcher, embeddings)
    sameness.check_two_eyes(engine.matcher, embeddings, flipped)
    return embeddings, flipped


def refuse_barred(gallery: Gallery, look_alikes: Sequence[Person], traits: Subset) -> None:
    """No supervisor can set this aside. It is logged as the barred person's attempt."""
    if barred := next((person for person in look_alikes if person.access.bar), None):
        gallery.log_attempt("enroll", barred, Decision.BARRED, {"traits": key(traits), "reason_codes": [Reason.BARRED]})
        message = tr("No pass is issued: the samples show {who}. {cause}", who=barred.who, cause=Reason.BARRED.words)
        raise PassError(message, Reason.BARRED)


def refuse_doubtful(gallery: Gallery, look_alikes: Sequence[Person], name: str, traits: Subset) -> None:
    """A pass must not be a way round a record, nor round a bar that the samples cannot be compared with."""
    override = tr("have a supervisor allow it (--allow-duplicate)")
    if look_alikes:
        message = tr(
            "This person is enrolled as {who}, and needs no pass. Verify them or, for a look-alike, {override}.",
            who=look_alikes[0].who,
            override=override,
        )
        raise DuplicateError(message, look_alikes[0].id)
    for barred in barred_people(gallery):
        if set(barred.usable) & set(traits):
            continue
        if searchable(barred.name) == searchable(name):
            message = tr(
                "{who} is barred, and has this name. If this is somebody else, {override}.",
                who=barred.who,
                override=override,
            )
            raise DuplicateError(message, barred.id)
        if barred.usable:
            message = tr(
                "Somebody who is barred is known only by the {traits}. Add that to the pass, or {override}.",
                traits=in_words(barred.usable),
                override=override,
            )
            raise DuplicateError(message, barred.id)


def badge_path(out: Path | str) -> Path:
    format_of(path := as_path(out))
    if key_file(path).exists():
        raise InputError(tr("{path} belongs to a gallery. Choose another file.", path=path))
    # Found now, and not after the visitor has been photographed.
    if not path.parent.is_dir():
        raise InputError(tr("There is no folder {path}. Make it, or choose another.", path=path.parent))
    return path


def refuse_overwriting(target: Path, images: Iterable[Readable]) -> None:
    if any(isinstance(image, str | Path) and as_path(image) == target for image in images):
        raise InputError(tr("{path} is one of the visitor's images. Choose another file for the badge.", path=target))
