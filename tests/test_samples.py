"""Finding, measuring and refusing faces and eyes."""

import cv2
import numpy as np
import pytest

from station.domain.traits import Trait
from station.errors import CaptureError
from station.pipeline.face.align import TEMPLATE, alignment
from station.pipeline.geometry import moved, similarity, warp
from station.pipeline.iris.boundaries import fit_circle, largest_edge
from station.synthetic.eyes import RADIUS, draw_eye
from station.synthetic.faces import draw_face
from station.synthetic.people import CAST

FACE, EYE = (CAST[0].photograph(trait, 9) for trait in (Trait.FACE, Trait.LEFT))
NOTHING = {
    "black": np.zeros((480, 640), np.uint8),
    "white": np.full((480, 640, 3), 255, np.uint8),
    "noise": np.random.default_rng(0).integers(0, 256, (480, 640, 3), dtype=np.uint8),
    "one pixel": np.zeros((1, 1), np.uint8),
    "one row": np.zeros((1, 70_000), np.uint8),
}


def test_alignment_undoes_a_similarity():
    landmarks = moved(TEMPLATE, similarity((10, 20), (300, 200), 2.5, 33))
    np.testing.assert_allclose(moved(landmarks, alignment(landmarks)), TEMPLATE, atol=1e-6)


def test_a_disc_cut_by_the_edge_is_fitted_to_a_fraction_of_a_pixel():
    y, x = np.mgrid[:100, :100]
    circle = fit_circle(largest_edge((30.7 + 0.5 - np.hypot(x - 40.3, y - 20.6)).clip(0, 1).astype(np.float32)))
    assert (circle.x, circle.y, circle.radius) == pytest.approx((40.3, 20.6, 30.7), abs=0.2)


def test_landmarks_land_on_a_drawn_face(encoder):
    frame, truth = draw_face(3).photograph(np.random.default_rng(0))
    (found,) = encoder.faces.detect(frame)
    assert np.abs(found - truth).mean() < 4


@pytest.mark.parametrize("place", [(150, 140), (500, 130), (140, 350), (490, 340)])
@pytest.mark.parametrize("scale", [1, 0.5])
def test_an_eye_is_found_anywhere_in_either_size_of_frame(desk, place, scale):
    desk.admin.change(policy="any")
    frame = warp(
        EYE, similarity((320, 240), tuple(np.multiply(place, scale)), scale), (int(640 * scale), int(480 * scale))
    )
    assert desk.capture("left", frame).quality.measures["radius"] == pytest.approx(RADIUS * scale, rel=0.1)
    assert desk.verify("drawn-01", left=frame).matched


@pytest.mark.parametrize("angle", [-25, 12, 25])
def test_a_tilted_eye_matches(desk, angle):
    desk.admin.change(policy="any")
    assert desk.verify("drawn-01", left=warp(EYE, similarity((320, 240), (320, 240), 1, angle), (640, 480))).matched


@pytest.mark.parametrize("size", [(160, 120), (4000, 3000)])
def test_a_face_matches_at_any_size_of_image(desk, size):
    desk.admin.change(policy="any")
    assert desk.verify("drawn-01", face=cv2.resize(FACE, size, interpolation=cv2.INTER_AREA)).matched


@pytest.mark.parametrize("image", [*NOTHING.values(), EYE], ids=[*NOTHING, "an eye"])
def test_no_face_is_refused(desk, image):
    with pytest.raises(CaptureError, match="No face was found"):
        desk.capture("face", image)


@pytest.mark.parametrize("image", NOTHING.values(), ids=NOTHING)
def test_no_iris_is_refused(desk, image):
    with pytest.raises(CaptureError, match="No iris was found"):
        desk.capture("left", image)


def test_a_face_is_no_eye(desk):
    with pytest.raises(CaptureError, match="infrared iris camera"):
        desk.capture("left", FACE)


def test_an_iris_of_a_webcam_is_refused_with_its_size(desk):
    with pytest.raises(CaptureError, match=r"too small: (2[7-9]|3[0-4]) pixels across, and 80"):
        desk.capture("left", draw_eye(1, 0).photograph(np.random.default_rng(0), scale=30 / (2 * RADIUS)))


def behind_lashes(eye):
    lashes, random = np.zeros_like(eye), np.random.default_rng(0)
    for x, lean in zip(random.integers(200, 440, 100), random.integers(-50, 50, 100), strict=True):
        cv2.line(lashes, (x, 100), (x + lean, 380), 255, 2, cv2.LINE_AA)
    return (eye * (1 - cv2.GaussianBlur(lashes, (0, 0), 1) / 330)).astype(np.uint8)


@pytest.mark.parametrize(
    ("trait", "image", "cause"),
    [
        ("left", cv2.GaussianBlur(EYE, (0, 0), 7), "blurred"),
        ("left", (cv2.GaussianBlur(EYE, (0, 0), 7) + NOTHING["noise"][..., 0] // 12), "blurred"),
        ("left", behind_lashes(EYE), "Open the eye wide"),
        ("face", cv2.GaussianBlur(FACE, (0, 0), 8), "blurred"),
        ("face", np.hstack([FACE, CAST[1].photograph(Trait.FACE, 1)]), "Two faces"),
    ],
    ids=["blurred eye", "blurred and noisy eye", "eye behind lashes", "blurred face", "two faces"],
)
def test_poor_samples_are_refused_with_their_cause(desk, trait, image, cause):
    with pytest.raises(CaptureError, match=cause):
        desk.capture(trait, image)
