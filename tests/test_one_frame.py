import re

import cv2
import numpy as np
import pytest

from station.domain.traits import Trait
from station.errors import CaptureError
from station.pipeline.one_frame import split
from station.synthetic.frames import Pose, composite
from station.synthetic.people import CAST

EYES = {Trait.LEFT, Trait.RIGHT}


@pytest.fixture(scope="module")
def frame():
    return composite(CAST[0], 5)


def likeness(encoder, side, image, person):
    return (encoder.read(side, image).embedding @ encoder.read(side, person.photograph(side, 1)).embedding.T).max()


def test_one_frame_verifies_a_person_enrolled_from_separate_photographs(desk, encoder, frame):
    images = split(encoder, frame)
    assert set(images) == set(Trait)
    assert desk.verify(CAST[0].id, **images).matched
    assert not desk.verify(CAST[1].id, **images).matched


@pytest.mark.parametrize("pose", [Pose((0.45, 0.62), 6, 1.1), Pose((0.55, 0.88), -8)])
def test_a_cut_face_is_left_out_and_the_eyes_keep_their_sides(encoder, pose):
    images = split(encoder, composite(CAST[1], 5, pose))
    assert set(images) == EYES
    assert all(likeness(encoder, side, image, CAST[1]) > 0.8 for side, image in images.items())


def test_a_covered_eye_is_left_out(encoder, frame):
    covered = frame.copy()
    covered[600:880, 1270:1700] = frame[950, 1500]
    images = split(encoder, covered)
    assert EYES & set(images) == {Trait.RIGHT}
    assert likeness(encoder, Trait.RIGHT, images[Trait.RIGHT], CAST[0]) > 0.8


@pytest.mark.parametrize("shrink", [2, 6])
def test_small_irises_are_refused_with_the_pixels_found_and_needed(encoder, frame, shrink):
    with pytest.raises(CaptureError, match="80 are needed") as refusal:
        split(encoder, cv2.resize(frame, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA))
    assert int(re.search(r"(\d+) pixels across", str(refusal.value))[1]) == pytest.approx(128 / shrink, rel=0.2)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3, 3), (480, 640)])
def test_a_frame_without_eyes_is_refused(encoder, shape):
    with pytest.raises(CaptureError, match="No open eye"):
        split(encoder, np.random.default_rng(0).integers(0, 256, shape, np.uint8))


def test_a_close_up_of_one_eye_is_refused_since_its_side_is_unknown(encoder):
    with pytest.raises(CaptureError, match="No open eye"):
        split(encoder, CAST[0].photograph(Trait.LEFT, 1))


def test_a_frame_on_its_head_is_refused_since_its_sides_would_be_exchanged(encoder, frame):
    with pytest.raises(CaptureError, match="upright"):
        split(encoder, np.ascontiguousarray(frame[::-1, ::-1]))
