import numpy as np
import pytest

from station.domain.traits import Trait
from station.errors import CaptureError
from station.papers.classic.hough import HoughSegmenter
from station.pipeline.iris.locate import locate
from station.synthetic.people import CAST


@pytest.mark.parametrize("person", CAST[:4], ids=lambda person: person.id)
def test_hough_outlines_an_eye_as_the_network_does(encoder, person):
    frame = person.photograph(Trait.LEFT, 1)
    ours, theirs = locate(HoughSegmenter(), frame), locate(encoder.eyes.segmenter, frame)
    for part in ("pupil", "limbus"):
        a, b = (getattr(eye.outline, part).moved(eye.to_frame) for eye in (ours, theirs))
        assert a.offset_from(b) + abs(a.radius - b.radius) < 6
    assert ours.outline.usable.mean() == pytest.approx(theirs.outline.usable.mean(), rel=0.12)


def test_hough_masks_a_drooping_lid():
    frame = CAST[0].photograph(Trait.LEFT, 1)
    clear = locate(HoughSegmenter(), frame)
    lid = round(clear.outline.limbus.moved(clear.to_frame).y) - 60
    frame[:lid] = 170
    covered = locate(HoughSegmenter(), frame)
    assert np.flatnonzero(covered.outline.usable.any(axis=1))[0] + covered.to_frame[1, 2] == pytest.approx(lid, abs=12)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (480, 640)])
@pytest.mark.parametrize("levels", [(0, 1), (128, 129), (0, 256)])
def test_hough_finds_no_eye_in_flat_grey_or_noise(shape, levels):
    with pytest.raises(CaptureError, match="No iris"):
        locate(HoughSegmenter(), np.random.default_rng(0).integers(*levels, shape, np.uint8))
