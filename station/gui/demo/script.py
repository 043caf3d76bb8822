"""The demo's enrolments and visits. The drawn people pass through the same models and rules as anybody."""

import secrets
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from station.desk import Desk
from station.desk.entrance import Models
from station.desk.live_visit import BURST
from station.domain.liveness import Liveness
from station.domain.reasons import Reason
from station.domain.traits import Trait
from station.domain.verdict import Verdict
from station.errors import CaptureError
from station.pipeline.session import CaptureSession
from station.support.language import tr
from station.support.progress import Progress, silent
from station.synthetic.eyes import draw_eye
from station.synthetic.people import CAST, ENROLLED, SHOTS, DrawnPerson
from station.synthetic.visitors import Act, Visitor, filmed

# So that the demo tells the same story each time. At a desk, nobody can foresee the prompts.
_SEED = 1


def enroll_drawn(desk: Desk, person: DrawnPerson) -> None:
    """From all shots but the last, which is left for a visit."""
    face, left, right = ([person.photograph(trait, shot) for shot in range(1, SHOTS)] for trait in Trait)
    desk.enroll(person.id, name=person.name, consent=True, face=face, left=left, right=right)


def make_gallery(path: Path, models: Models, progress: Progress = silent) -> Desk:
    """A gallery of the enrolled part of the cast, under a passphrase that nobody needs to know."""
    desk = Desk.create(path, models, passphrase=secrets.token_urlsafe(), pack="builtin", progress=progress)
    for person in progress(ENROLLED, tr("Enrolling drawn people")):
        enroll_drawn(desk, person)
    return desk


def visits(desk: Desk) -> Iterator[tuple[str, Verdict | CaptureError]]:
    """What each visitor does, and what the desk says to it."""
    first, second, stranger = ENROLLED[0], ENROLLED[1], CAST[-1]
    webcam_eye = draw_eye(first.number, 0).photograph(np.random.default_rng(0), scale=0.2)
    for story, claimed, shown in (
        (f"{first.name} claims to be {first.id}.", first, first.visit(SHOTS)),
        (f"{second.name} claims to be {first.id}.", first, second.visit(SHOTS)),
        (
            f"{stranger.name} holds up a photograph of {first.id}.",
            first,
            stranger.visit(SHOTS) | {Trait.FACE: first.photograph(Trait.FACE, SHOTS)},
        ),
        (f"{second.name} asks to be identified.", None, second.visit(SHOTS)),
        (f"{stranger.name}, who is not enrolled, asks to be identified.", None, stranger.visit(SHOTS)),
        (f"{first.name} shows an eye to a webcam.", first, first.visit(SHOTS) | {Trait.LEFT: webcam_eye}),
    ):
        images: dict[str, Any] = {trait.value: image for trait, image in shown.items()}
        try:
            yield story, desk.verify(claimed.id, **images) if claimed else desk.identify(**images)
        except CaptureError as refusal:
            yield story, refusal


def challenges(desk: Desk) -> Iterator[tuple[str, str]]:
    """What is shown to the face camera, and how the challenge ends. It runs on a virtual clock."""
    person = ENROLLED[0]
    for story, act in (
        (f"{person.name} turns their head as the arrows ask.", Act.LIVE),
        (f"Somebody holds up a photograph of {person.id}, and tilts it as the arrows ask.", Act.PHOTOGRAPH),
        (f"Somebody plays a recording in which {person.id} makes every turn.", Act.REPLAY),
    ):
        yield story, _challenged(desk, Visitor.drawn(person.number, act, _SEED))


def _challenged(desk: Desk, visitor: Visitor) -> str:
    engine = desk.engines[desk.settings.pack]
    session = CaptureSession(engine.encoder, engine.checks, challenge=True, random=Random(_SEED))
    session.want({Trait.FACE: 1}, BURST, {})
    for frame, guidance in filmed(visitor, session.offer):
        if guidance.liveness is Liveness.PASSED:
            return f"live: passed the challenge in {frame.at:.1f} s."
        if guidance.liveness is Liveness.FAILED:
            return f"not live. {Reason(guidance.reason or Reason.UNPROVEN).words}"
    return f"not live. {Reason.NOTHING_IN_TIME.words}"
