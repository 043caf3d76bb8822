"""`station train`: from a site's manifest to a model folder."""

import hashlib
import shutil
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from station.capture.manifest import Row, read_manifest
from station.domain.traits import Trait, eyes_of
from station.errors import InputError
from station.evaluation.pairs import check_files
from station.mdhnd.matcher import Matcher
from station.papers.mdhnd.variants import VARIANTS
from station.papers.names import DEFAULT_MATCHER
from station.pipeline.encoder import Encoder
from station.runtime.model_files import ModelFiles
from station.support.progress import Progress, silent
from station.training.cohort import Cohort, read_cohort
from station.training.desk_model import train_desk
from station.training.loop import RecipeFolders
from station.training.paper import train_variants
from station.training.run import Notes, Run
from station.training.stages import Trainer

# The networks' inputs stay in memory, at about 100 kB a row.
MAX_ROWS = 20_000
# Ten people to hold out, five for steps 2 and 3, and fifteen for step 1.
LEAST_PEOPLE, LEAST_HELD_OUT = 30, 10
HELD_OUT_SHARE, OTHERS_SHARE = 1 / 3, 1 / 4
MOST_HELD_OUT, MOST_OTHERS = 100, 60
# Validation compares all pairs many times over, so it takes this many rows of a person.
HELD_OUT_ROWS = 8
UNFINISHED = "unfinished"


@dataclass(frozen=True)
class TrainingRequest:
    """`pack` gives the faces that the desk's matcher learns from. `networks` trains the two networks too."""

    manifest: Path
    out: Path
    base: ModelFiles
    pack: str
    matchers: tuple[str, ...] = (DEFAULT_MATCHER,)
    networks: bool = False
    validation: Path | None = None
    effort: float = 1


def train(
    request: TrainingRequest, progress: Progress = silent, announce: Callable[[str, Notes], None] = lambda *_: None
) -> dict[str, Notes]:
    """Train, or go on with an interrupted run, and return what was noted of each part.

    Nothing that `--models` would load appears in the folder until all of it is ready.
    """
    rows, held_out_rows = _divided(request)
    Matcher(request.base, request.pack)
    work = _work_folder(request, [*rows, *held_out_rows])
    space, encoder = RecipeFolders(request.manifest.parent, work, work / "models"), Encoder(request.base, request.pack)
    held_out = read_cohort("held-out", encoder, held_out_rows, progress)
    training = read_cohort("training", encoder, rows, progress)
    try:
        cohorts = (*_first_and_others(training, held_out), held_out)
    except InputError:
        shutil.rmtree(work)
        raise

    trainer = Trainer(work / "checkpoints", request.effort, progress)
    run = Run(request.base, space.models, cohorts, trainer, request.networks, announce)
    if not run.journal:
        run.inherit()
    run.part("data", lambda: _census(cohorts, [*rows, *held_out_rows]))
    if variants := [VARIANTS[name] for name in request.matchers if name != DEFAULT_MATCHER]:
        train_variants(run, variants)
    if DEFAULT_MATCHER in request.matchers:
        train_desk(run, request.pack, held_out_rows)
    journal = run.journal
    shutil.copytree(space.models, request.out, dirs_exist_ok=True)
    shutil.rmtree(work)
    return journal


def _divided(request: TrainingRequest) -> tuple[list[Row], list[Row]]:
    """The rows to learn from and those held out. What the manifests alone show to be wrong is refused at once."""
    rows = read_manifest(request.manifest)
    if len(rows) > MAX_ROWS:
        raise InputError(f"{request.manifest} has {len(rows):,} rows, and training takes {MAX_ROWS:,}. Leave some out.")
    if request.validation:
        others = read_manifest(request.validation)
        _check_disjoint(rows, others)
        _require(len(_complete(rows)), LEAST_PEOPLE - LEAST_HELD_OUT, f"{request.manifest} has")
        _require(len(people := _complete(others)), LEAST_HELD_OUT, f"{request.validation} has")
        held_out = set(people[:MOST_HELD_OUT])
    else:
        _require(len(people := _complete(rows)), LEAST_PEOPLE, f"{request.manifest} has")
        held_out = set(people[: min(MOST_HELD_OUT, round(HELD_OUT_SHARE * len(people)))])
        rows, others = [row for row in rows if row.person not in held_out], rows
    held_out_rows = [
        row for person, own in _by_person(others).items() if person in held_out for row in own[:HELD_OUT_ROWS]
    ]
    _check_disjoint(rows, held_out_rows)
    check_files([*rows, *held_out_rows], tuple(Trait))
    return rows, held_out_rows


def _by_person(rows: Sequence[Row]) -> dict[str, list[Row]]:
    people = defaultdict(list)
    for row in rows:
        people[row.person].append(row)
    return people


def _shuffled(people: Sequence[str]) -> list[str]:
    """In an order that owes nothing to the manifest's, and is the same in every run."""
    return sorted(people, key=lambda person: (zlib.crc32(person.encode()), person))


def _complete(rows: Sequence[Row]) -> list[str]:
    def complete(own: list[Row]) -> bool:
        return any(sum(row.images.keys() >= {Trait.FACE, eye} for row in own) > 1 for eye in eyes_of(Trait))

    return _shuffled([person for person, own in _by_person(rows).items() if complete(own)])


def _require(count: int, least: int, where: str) -> None:
    if count < least:
        raise InputError(
            f"Too little data: {where} {count} people with two rows of the face and the same eye, and training needs "
            f"{least}. Add people or rows, or keep the shipped model."
        )


def _check_disjoint(rows: Sequence[Row], held_out: Sequence[Row]) -> None:
    people, images = {row.person for row in rows}, {image for row in rows for image in row.images.values()}
    for row in held_out:
        if row.person in people or images.intersection(row.images.values()):
            raise InputError(
                f"Line {row.line}: {row.person} is held out for validation, but this id or one of these images is "
                "among the training rows too. Keep each person in one place."
            )


def _first_and_others(training: Cohort, held_out: Cohort) -> tuple[Cohort, Cohort]:
    """The people of step 1, and the others, of steps 2 and 3. Both limits give way a little for poor images."""
    people = _shuffled(training.complete_people.tolist())
    _require(len(people), (LEAST_PEOPLE - LEAST_HELD_OUT) * 4 // 5, "the usable training images show")
    _require(len(held_out.complete_people), LEAST_HELD_OUT * 4 // 5, "the usable held-out images show")
    others = np.array(people[: min(MOST_OTHERS, round(OTHERS_SHARE * len(people)))])
    everybody = np.union1d(training.faces.people, training.eyes.people)
    return training.of(np.setdiff1d(everybody, others)), training.of(others)


def _census(cohorts: Sequence[Cohort], rows: Sequence[Row]) -> Notes:
    people = [len(np.union1d(cohort.faces.people, cohort.eyes.people)) for cohort in cohorts]
    images = sum(len(row.images) for row in rows)
    return {
        "people": dict(zip(("step1", "steps2and3", "held_out"), people, strict=True)),
        "images": images,
        "unusable": images - sum(len(cohort.faces.lines) + len(cohort.eyes.lines) for cohort in cohorts),
    }


def _work_folder(request: TrainingRequest, rows: Sequence[Row]) -> Path:
    """Its checkpoints derive from people, so it is private and goes at the end. It resumes only the same request."""
    files = [(row.line, row.person, image.resolve(), image.stat()) for row in rows for image in row.images.values()]
    facts = [(line, person, str(image), stat.st_size, stat.st_mtime) for line, person, image, stat in files]
    options = request.pack, sorted(request.matchers), request.networks, request.effort
    stamp = hashlib.sha256(repr((facts, options, request.base.digest("builtin"))).encode()).hexdigest()
    work = request.out / UNFINISHED
    if not (work / stamp).exists():
        if work.exists():
            raise InputError(
                f"{request.out} holds an unfinished run with other data or options. Repeat that run's command, "
                f"or delete {work}."
            )
        if request.out.exists() and any(request.out.iterdir()):
            raise InputError(f"{request.out} is not empty. Name a new folder with --out.")
        work.mkdir(0o700, parents=True)
        (work / stamp).touch()
    (work / "models").mkdir(exist_ok=True)
    return work
