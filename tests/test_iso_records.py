"""ISO/IEC 19794-5 and -6 records. Those read here are packed by hand, apart from the station's own layouts."""

import io
from datetime import datetime
from struct import pack

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from station.capture import iso
from station.capture.images import (
    as_image,
    face_record,
    images_in,
    iris_record,
    is_image,
    read_image,
    record_image,
    to_png,
    traits_in,
)
from station.domain.traits import Trait
from station.errors import InputError

FACE, LEFT, RIGHT = Trait
NO_SIDE, RIGHT_EYE, LEFT_EYE = range(3)
RAW, RAW_COLOUR, JPEG_LS, JPEG_2000 = 2, 4, 10, 14
ONE, TWO = np.random.default_rng(0).integers(0, 256, (2, 12, 16), np.uint8)
COLOUR = np.dstack([ONE, TWO, ONE])
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def jpeg_2000(pixels):
    PIL.Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG2000")
    return buffer.getvalue()


def record(start, body):
    return start + pack(">I", len(body) + 12) + body


def counted(part):
    return pack(">I", len(part) + 4) + part


def face_2005(pixels):
    image = counted(pack(">H14x16x", 2) + pack(">BBHH6x", 1, 1, 16, 12) + jpeg_2000(pixels))
    return record(b"FAC\x00010\x00", pack(">H", 1) + image)


def face_2011(pixels):
    data = jpeg_2000(pixels)
    image = counted(pack(">14xB10xH15x8xBBHH4xBI", 2, 1, 1, 2, 16, 12, 1, len(data)) + data)
    return record(b"FAC\x00030\x00", pack(">H3x", 1) + image)


def iris_2005(*eyes, form=RAW, flips=0, depth=8, polar=0, version=b"010"):
    header = pack(">2xBHH2xHHHBB16x", len(eyes), 45, flips, form, 16, 12, depth, polar)
    images = (pack(">BH7xI", label, 1, len(data)) + data for label, data in eyes)
    return record(b"IIR\0" + version + b"\0", header + b"".join(images))


def iris_2011(*eyes, form=RAW, flips=0, depth=8):
    images = (
        counted(pack(">14xB5xHBBBBHHB18xI", 1, 1, label, 1, form, flips, 16, 12, depth, len(data)) + data)
        for label, data in eyes
    )
    return record(b"IIR\x00020\x00", pack(">HxB", len(eyes), 2) + b"".join(images))


BOTH = (RIGHT_EYE, ONE.tobytes()), (LEFT_EYE, TWO.tobytes())
SAMPLES = [
    face_2005(COLOUR),
    face_2011(COLOUR),
    iris_2005(*BOTH),
    iris_2011(*BOTH),
    iris_record(ONE, LEFT, datetime(2026, 1, 1)),
]


@pytest.fixture
def saved(tmp_path):
    def save(data, name="record.iso"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.mark.parametrize("edition", [face_2005, face_2011])
def test_a_face_is_read_past_its_landmarks_and_is_never_an_eye(saved, edition):
    path = saved(edition(COLOUR))
    np.testing.assert_equal([read_image(path), as_image(str(path), FACE)], [COLOUR, COLOUR])
    np.testing.assert_equal(traits_in(path), {FACE: COLOUR})
    with pytest.raises(InputError, match="record of the face, but is given as the left eye"):
        read_image(path, LEFT)


@pytest.mark.parametrize("edition", [iris_2005, iris_2011])
class TestEyes:
    def test_each_is_picked_by_its_own_label(self, saved, edition):
        path = saved(edition(*BOTH))
        np.testing.assert_equal([as_image(path, RIGHT), as_image(path, LEFT)], [ONE, TWO])
        np.testing.assert_equal(traits_in(path), {LEFT: TWO, RIGHT: ONE})

    @pytest.mark.parametrize("given_as", [FACE, LEFT])
    def test_a_clash_is_refused_by_name(self, saved, edition, given_as):
        with pytest.raises(InputError, match=f"record of the right eye, but is given as the {given_as.label}"):
            read_image(saved(edition(BOTH[0])), given_as)

    def test_one_without_a_side_is_either_eye_but_two_are_refused(self, saved, edition):
        path = saved(edition(eye := (NO_SIDE, ONE.tobytes())))
        np.testing.assert_equal([read_image(path, LEFT), read_image(path, RIGHT), traits_in(path)], [ONE, ONE, {}])
        with pytest.raises(InputError, match="record of the iris, but is given as the face"):
            read_image(path, FACE)
        with pytest.raises(InputError, match="without their sides"):
            read_image(saved(edition(eye, eye)), LEFT)

    @pytest.mark.parametrize(("flips", "stored"), [(0b0101, ONE), (0b0110, ONE[:, ::-1]), (0b1001, ONE[::-1])])
    def test_a_flipped_one_is_turned_back(self, saved, edition, flips, stored):
        np.testing.assert_equal(read_image(saved(edition((LEFT_EYE, stored.tobytes()), flips=flips))), ONE)

    def test_raw_values_of_twelve_bits(self, saved, edition):
        deep = (ONE.astype(np.uint16) * 16).astype(">u2").tobytes()
        np.testing.assert_equal(read_image(saved(edition((LEFT_EYE, deep), depth=12))), ONE)


def test_an_eye_whose_length_leaves_out_its_quality_block_is_read(saved):
    whole = iris_2011(BOTH[0])
    np.testing.assert_equal(read_image(saved(whole[:16] + pack(">I", len(whole) - 21) + whole[20:])), ONE)


def test_the_other_forms_of_2005(saved):
    later_draft = iris_2005((LEFT_EYE, jpeg_2000(ONE)), form=JPEG_2000, version=b"013")
    np.testing.assert_equal(read_image(saved(later_draft)), ONE)
    for depth in (8, 24):
        colour = iris_2005((LEFT_EYE, COLOUR.tobytes()), form=RAW_COLOUR, depth=depth)
        np.testing.assert_equal(read_image(saved(colour)), COLOUR)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (iris_2005(*BOTH, polar=1), "polar"),
        (iris_2005(*BOTH, form=JPEG_LS), "JPEG-LS"),
        (iris_2005(*BOTH, version=b"090"), "2005 or 2011"),
        (iris_2011(), "no image"),
        (iris_2011((7, ONE.tobytes())), "damaged"),
        (iris_2011((LEFT_EYE, ONE.tobytes()[1:])), "damaged"),
        (iris_2011(*BOTH * 51), "over 100 images"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_record_that_cannot_be_used_says_why(saved, data, cause):
    with pytest.raises(InputError, match=cause):
        read_image(saved(data))


def test_a_record_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(iso, "MAX_RECORD_BYTES", 100)
    with pytest.raises(InputError, match="Save a smaller copy"):
        read_image(saved(iris_2011(*BOTH)))


def test_records_count_as_images_by_ending_or_content(saved, tmp_path):
    paths = [saved(SAMPLES[0], "a.ISO"), saved(SAMPLES[2], "b.raw"), saved(b"notes", "c.raw")]
    assert (list(map(is_image, paths)), images_in(tmp_path)) == ([True, True, False], paths[:1])
    assert traits_in(saved(to_png(ONE), "plain.png")) == {}


def test_written_records_have_the_standards_fields():
    png = to_png(ONE)
    taken, capture = datetime.fromisoformat("2026-03-04T07:06:07+02:00"), pack(">H5B8x", 2026, 3, 4, 5, 6, 7)
    eye = capture + pack(">HBBBBHHB2xHH12xI", 1, LEFT_EYE, 1, 14, 0, 16, 12, 8, 0xFFFF, 0xFFFF, len(png))
    assert iris_record(ONE, LEFT, taken) == record(b"IIR\x00020\x00", pack(">HxB", 1, 1) + counted(eye + png))
    face = capture + pack(">17xBBHH4xBI", 0, 3, 16, 12, 3, len(png))
    assert face_record(ONE, taken) == record(b"FAC\x00030\x00", pack(">H3x", 1) + counted(face + png))


@settings(seeded, max_examples=40)
@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=20)), st.sampled_from([LEFT, RIGHT]))
def test_what_is_written_is_read_back_exactly(pixels, eye):
    colour = np.dstack([pixels, ~pixels, pixels])
    np.testing.assert_equal(record_image(iris_record(pixels, eye), eye, "it"), pixels)
    np.testing.assert_equal(record_image(face_record(colour), FACE, "it"), colour)


@pytest.mark.parametrize("data", SAMPLES, ids=range(len(SAMPLES)))
def test_a_record_cut_anywhere_is_refused(data):
    for length in range(len(data)):
        with pytest.raises(InputError):
            record_image(data[:length], None, "it")


@seeded
@given(st.sampled_from(SAMPLES), st.dictionaries(st.integers(4, 110), st.integers(0, 255), min_size=1, max_size=4))
def test_a_record_with_damaged_fields_is_an_image_or_a_refusal(data, damage):
    damaged = bytes(damage.get(place, byte) for place, byte in enumerate(data))
    try:
        pixels = record_image(damaged, None, "it")
    except InputError as error:
        assert "it" in str(error).replace(":", " ").split()
    else:
        assert as_image(pixels) is pixels
