"""Flawed pictures: the owner matches or is told the true cause, and strangers who share a flaw never match."""

from dataclasses import replace
from itertools import permutations

import cv2
import numpy as np
import pytest
from flaws import ORDINARY_EYES, ORDINARY_FACES, POOR_EYES, POOR_FACES, lens, turned

from station.capture.images import read_image, to_png
from station.desk.engine import Engines
from station.desk.stored import embed_stored, to_stored
from station.domain.packs import PACKS
from station.domain.thresholds import DEFAULT_FMR, threshold_for
from station.domain.traits import Trait
from station.errors import CaptureError, DuplicateError, EnrolmentError
from station.mdhnd.search import pair_distances
from station.pipeline.face.align import CROP, TEMPLATE, aligned
from station.pipeline.geometry import moved, similarity, stretching, warp
from station.pipeline.iris.artefacts import deinterlaced, without_regular_patterns
from station.pipeline.iris.boundaries import fit_circle, fit_stretch
from station.synthetic.people import CAST

THRESHOLD = threshold_for(DEFAULT_FMR)
OWNER, STRANGER = CAST[0], CAST[2]
EYES = [[person.photograph(Trait.LEFT, shot) for shot in (1, 2)] for person in CAST[:3]]


@pytest.fixture(scope="module")
def portraits(open_samples):
    """Drawn faces are too unlike real ones for their flaws to tell. These are two portraits each of three people."""
    paths = sorted((open_samples / "faces").glob("*.jpg"))
    return [[read_image(path) for path in paths[start : start + 2]] for start in (0, 16, 36)]


@pytest.fixture(scope="module", params=PACKS)
def engine(request, engines):
    return (
        engines["builtin"]
        if request.param == "builtin"
        else Engines(request.getfixturevalue("opencv_models"))["opencv"]
    )


def spoilt(engine, trait, image, flaw):
    return flaw(image, engine.encoder.read(trait, image))


def distance(engine, trait, one, other):
    return pair_distances(engine.matcher, trait, [one], [other])[0, 0]


def check_only_owners_match(engine, trait, people, flaw):
    probes = [engine.capture(trait, spoilt(engine, trait, second, flaw)).embedding for _, second in people]
    # The builtin face refuses many owners on clean pictures too, so it need only take them for the same face.
    limit = engine.matcher.same_face if (engine.pack, trait) == ("builtin", Trait.FACE) else THRESHOLD
    for (first, _), probe in zip(people, probes, strict=True):
        assert distance(engine, trait, engine.capture(trait, first).embedding, probe) <= limit
    assert min(distance(engine, trait, *pair) for pair in permutations(probes, 2)) > THRESHOLD


@pytest.mark.parametrize("kind", ORDINARY_FACES)
def test_a_face_is_found_as_it_lies(engine, portraits, kind):
    check_only_owners_match(engine, Trait.FACE, portraits, ORDINARY_FACES[kind])


@pytest.mark.parametrize("kind", ["sideways", "upside down", "tilted", "dim", "on a card with a ghost portrait"])
def test_a_drawn_face_is_found_as_it_lies(desk, kind):
    desk.admin.change(policy="any")
    picture = spoilt(desk.engine, Trait.FACE, OWNER.photograph(Trait.FACE, 9), ORDINARY_FACES[kind])
    assert desk.identify(face=picture).person == OWNER.id


@pytest.mark.parametrize("kind", POOR_FACES)
def test_a_poor_face_is_refused_with_its_cause(engine, portraits, kind):
    flaw, cause = POOR_FACES[kind]
    for portrait, _ in portraits:
        with pytest.raises(CaptureError, match=cause):
            engine.capture(Trait.FACE, spoilt(engine, Trait.FACE, portrait, flaw))


@pytest.mark.parametrize("kind", ORDINARY_EYES)
def test_an_eye_is_set_right(engines, kind):
    check_only_owners_match(engines["builtin"], Trait.LEFT, EYES, ORDINARY_EYES[kind])


@pytest.mark.parametrize("kind", POOR_EYES)
def test_a_poor_eye_is_refused_with_its_cause(engines, kind):
    engine, (flaw, cause) = engines["builtin"], POOR_EYES[kind]
    for picture, _ in EYES:
        with pytest.raises(CaptureError, match=cause):
            engine.capture(Trait.LEFT, spoilt(engine, Trait.LEFT, picture, flaw))


@pytest.mark.parametrize("opacity", [0.1, 0.2, 0.4, 0.7])
def test_one_lens_on_everybody_makes_nobody_alike_even_past_the_gate(engines, opacity):
    engine = engines["builtin"]
    worn = [engine.encoder.read(Trait.LEFT, spoilt(engine, Trait.LEFT, eye, lens(opacity))) for eye, _ in EYES]
    assert min(distance(engine, Trait.LEFT, a.embedding, b.embedding) for a, b in permutations(worn, 2)) > THRESHOLD


@pytest.mark.parametrize("sides", [("left", "right"), ("right", "left")], ids=["same sides", "sides exchanged"])
def test_mirrored_eyes_are_refused_as_such_and_count_as_no_failure(desk, sides):
    visit = OWNER.visit(9)
    visit |= {side: visit[eye][:, ::-1] for side, eye in zip(sides, ("left", "right"), strict=True)}
    for _ in range(6):
        with pytest.raises(CaptureError, match="mirrored"):
            desk.verify(OWNER.id, **visit)
    assert desk.verify(OWNER.id, **OWNER.visit(9)).matched


@pytest.mark.parametrize("change", [np.fliplr, np.flipud, np.rot90, turned(180)], ids=["across", "down", "90", "180"])
def test_a_flipped_or_turned_eye_cannot_enroll_its_owner_again(desk, change):
    eye = change(OWNER.photograph(Trait.LEFT, 9))
    with pytest.raises(DuplicateError, match=OWNER.id):
        desk.enroll("again", consent=True, face=[STRANGER.photograph(Trait.FACE, 1)], right=[eye])


def test_an_eye_and_its_mirror_image_are_not_two_eyes(desk):
    eye = STRANGER.photograph(Trait.LEFT, 1)
    with pytest.raises(EnrolmentError, match="same eye"):
        desk.enroll("new", consent=True, left=[eye], right=[eye[:, ::-1]])


def stored_again(engine, trait, sample, crop):
    stored = replace(to_stored(trait, sample), crop=to_png(crop))
    return embed_stored(engine.encoder, [stored]).get(stored)


@pytest.mark.parametrize("angle", [30, 90, 180])
@pytest.mark.parametrize("trait", [Trait.FACE, Trait.LEFT])
def test_a_crop_that_was_stored_turned_is_set_right(engines, trait, angle):
    engine, picture = engines["builtin"], OWNER.photograph(trait, 9)
    sample = engine.capture(trait, picture)
    if trait is Trait.FACE:
        centre = sample.landmarks[0].mean(axis=0)
        crop = aligned(picture, moved(sample.landmarks[0], similarity(centre, tuple(centre), 1, angle)))
    else:
        middle = (len(sample.crop) / 2,) * 2
        crop = warp(sample.crop, similarity(middle, middle, 1, angle), sample.crop.shape)
    assert distance(engine, trait, sample.embedding, stored_again(engine, trait, sample, crop)) <= THRESHOLD


def test_a_stored_face_without_identity_is_left_out(engine):
    sample = engine.capture(Trait.FACE, OWNER.photograph(Trait.FACE, 9))
    assert stored_again(engine, Trait.FACE, sample, sample.crop) is not None
    noise = np.random.default_rng(0).integers(0, 256, (CROP, CROP, 3), dtype=np.uint8)
    assert stored_again(engine, Trait.FACE, sample, noise) is None


def test_a_stored_eye_in_a_printed_lens_is_left_out(engines):
    engine = engines["builtin"]
    worn = engine.encoder.read(Trait.LEFT, spoilt(engine, Trait.LEFT, EYES[0][0], lens(0.7)))
    assert stored_again(engine, Trait.LEFT, worn, worn.crop) is None


def test_the_stretch_of_an_ellipse_is_recovered():
    angles, stretch = np.linspace(0, 2 * np.pi, 64, endpoint=False), 0.2 - 0.15j
    points = 40 * np.column_stack([np.cos(angles), np.sin(angles)]) @ stretching(stretch).T + TEMPLATE[0]
    assert fit_stretch(points, fit_circle(points)) == pytest.approx(stretch, abs=0.01)


def test_a_sound_picture_is_left_as_it_is(encoder):
    picture = EYES[0][0]
    crop = cv2.getRectSubPix(picture, (277, 277), (320, 240))
    assert deinterlaced(picture) is picture
    assert np.abs(without_regular_patterns(crop).astype(int) - crop).mean() < 0.1
