"""Images and manifests as people save them."""

import csv
import io
import sys

import cv2
import numpy as np
import PIL.Image
import pillow_heif
import pytest
from helpers import SEEDED
from hypothesis import given
from hypothesis import strategies as st

from station.capture.images import as_image, read_image
from station.capture.manifest import read_manifest
from station.domain.traits import Trait
from station.errors import InputError
from station.synthetic.people import CAST

FACE, EYE = (CAST[0].photograph(trait, 1) for trait in (Trait.FACE, Trait.LEFT))
TURN = PIL.Image.Transpose
STORED_AS = {2: TURN.FLIP_LEFT_RIGHT, 3: TURN.ROTATE_180, 4: TURN.FLIP_TOP_BOTTOM, 5: TURN.TRANSPOSE}
STORED_AS |= {6: TURN.ROTATE_90, 7: TURN.TRANSVERSE, 8: TURN.ROTATE_270}


@pytest.mark.parametrize("orientation", STORED_AS)
def test_exif_orientation_is_applied(tmp_path, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.fromarray(FACE).transpose(STORED_AS[orientation]).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), FACE)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGBA", "PNG"), ("P", "PNG"), ("CMYK", "JPEG"), *(("RGB", kind) for kind in ("WEBP", "TIFF", "BMP", "JPEG2000"))],
)
def test_formats_give_the_same_picture_whatever_the_file_is_called(tmp_path, mode, kind):
    path = tmp_path / "얼굴 é.jpg"
    PIL.Image.fromarray(FACE).convert(mode, palette=PIL.Image.Palette.ADAPTIVE).save(path, kind)
    assert np.abs(read_image(path) - FACE.astype(int)).mean() < 3


@pytest.mark.parametrize("depth", [10, 12, 16])
def test_deep_grey_images_keep_their_levels(tmp_path, depth):
    PIL.Image.fromarray(EYE.astype(np.uint16) << depth - 8).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), EYE)


@pytest.mark.parametrize("depth", [10, 12, 16])
@pytest.mark.parametrize("ending", [".png", ".tif"])
def test_deep_colour_images_keep_their_levels(tmp_path, depth, ending):
    (tmp_path / "깊은.x").write_bytes(cv2.imencode(ending, FACE[..., ::-1].astype(np.uint16) << depth - 8)[1])
    np.testing.assert_array_equal(read_image(tmp_path / "깊은.x"), FACE)


@pytest.mark.parametrize("kind", ["AVIF", "GIF", "TGA", "PCX"])
def test_whatever_pillow_reads_is_read(tmp_path, kind):
    PIL.Image.fromarray(EYE).save(tmp_path / "a", kind)
    assert np.abs(np.atleast_3d(read_image(tmp_path / "a"))[..., 0] - EYE.astype(int)).mean() < 3


def test_a_file_that_pillow_would_hand_to_another_program_is_not_opened(tmp_path):
    PIL.Image.fromarray(EYE).save(tmp_path / "a.png", "EPS")
    with pytest.raises(InputError, match="not an image"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize("white", [1, 255, 1020, 65280])
def test_float_images_keep_their_levels(tmp_path, white):
    values = EYE.astype(np.float32) * (white / 255)
    values[0, :2] = np.nan, np.inf
    PIL.Image.fromarray(values).save(tmp_path / "a.tif")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif")[1:], EYE[1:])


@pytest.mark.parametrize("picture", [EYE, FACE], ids=["grey", "colour"])
def test_a_hot_pixel_does_not_darken_a_deep_image(tmp_path, picture):
    values = picture.astype(np.uint16) << 2
    values[0, 0] = 65535
    cv2.imwrite(tmp_path / "a.png", values[..., ::-1] if values.ndim == 3 else values)
    np.testing.assert_array_equal(read_image(tmp_path / "a.png")[1:], picture[1:])


def test_a_photograph_sold_as_64_megapixels_is_read(tmp_path):
    PIL.Image.new("L", (9248, 6944)).save(tmp_path / "a.jpg")
    assert read_image(tmp_path / "a.jpg").shape == (6944, 9248)


def test_heic_is_read_with_its_extra_and_names_it_without(tmp_path, monkeypatch):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    pillow_heif.from_pillow(PIL.Image.fromarray(FACE).transpose(STORED_AS[6])).save(
        tmp_path / "a.jpg", quality=90, exif=exif.tobytes()
    )
    assert np.abs(read_image(tmp_path / "a.jpg") - FACE.astype(int)).mean() < 3
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match="heic extra"):
        read_image(tmp_path / "a.jpg")


def test_a_huge_photo_and_a_face_that_fills_the_frame_give_the_same_decision(desk, tmp_path):
    visit = CAST[0].visit(9)
    (x, y), size = (marks := desk.capture("face", visit["face"]).landmarks[0]).mean(axis=0), np.ptp(marks, axis=0).max()
    close = PIL.Image.fromarray(visit["face"]).crop([round(edge) for edge in (x - size, y - size, x + size, y + size)])
    close.resize((900, 900)).save(tmp_path / "close.png")
    PIL.Image.fromarray(cv2.resize(visit["face"], (8000, 6000))).save(tmp_path / "huge.jpg")
    for name in ("close.png", "huge.jpg"):
        assert desk.verify(CAST[0].id, **visit | {"face": tmp_path / name}).matched


@SEEDED
@given(
    pixels=st.integers(0, 2**32).map(lambda seed: np.random.default_rng(seed).integers(0, 256, (7, 11, 3), np.uint8)),
    kind=st.sampled_from(["PNG", "TIFF", "WEBP"]),
    orientation=st.sampled_from(list(STORED_AS)),
)
def test_any_lossless_image_comes_back_upright(tmp_path, pixels, kind, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.fromarray(pixels).transpose(STORED_AS[orientation]).save(tmp_path / "a", kind, exif=exif, lossless=True)
    np.testing.assert_array_equal(read_image(tmp_path / "a"), pixels)


@SEEDED
@given(kind=st.sampled_from(["PNG", "JPEG", "TIFF", "WEBP", "BMP", "JPEG2000", "PPM", "GIF", "AVIF"]), draws=st.data())
def test_any_damaged_image_gives_pixels_or_a_refusal(tmp_path, kind, draws):
    PIL.Image.fromarray(FACE[::8, ::8]).save(saved := io.BytesIO(), kind)
    data = bytearray(saved.getvalue())
    for place, value in draws.draw(st.dictionaries(st.integers(0, 160), st.integers(0, 255), max_size=4)).items():
        data[place] = value
    (tmp_path / "a").write_bytes(data[: draws.draw(st.none() | st.integers(0, len(data)))])
    try:
        pixels = read_image(tmp_path / "a")
    except InputError as error:
        assert str(tmp_path) in str(error)
    else:
        assert as_image(pixels).dtype == np.uint8


def test_bad_image_files_are_refused_with_their_cause(tmp_path):
    PIL.Image.fromarray(FACE).save(tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:3000])
    (tmp_path / "empty.png").touch()
    PIL.Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    causes = {"cut.jpg": "cut short", "empty.png": "not an image", "huge.png": "70 megapixels", "gone": "No such file"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_image(tmp_path / name)


@pytest.mark.parametrize("value", [FACE / 255, np.zeros((0, 4), np.uint8), np.zeros((9, 9, 4), np.uint8), b"bytes"])
def test_bad_arrays_are_refused(value):
    with pytest.raises(InputError, match="uint8"):
        as_image(value)


CLEAN = "person,face,left,right\n007,a/1.jpg,,a/3.png\n7,b/1.jpg,b/2.png,\n"
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "header case and spaces": CLEAN.replace("person,face", " Person , FACE"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "People of site 4, March\n\n" + CLEAN,
    "backslashes": CLEAN.replace("/", "\\"),
    "quotes after spaces": CLEAN.replace(",a/1.jpg", ', "a/1.jpg"'),
    "other columns and order": "note,right,person,left,face\nx,a/3.png,007,,a/1.jpg\n,,7,b/2.png,b/1.jpg\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_manifests_read_alike(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    assert [(row.person, row.images) for row in read_manifest(tmp_path / "m.csv")] == [
        ("007", {"face": tmp_path / "a/1.jpg", "right": tmp_path / "a/3.png"}),
        ("7", {"face": tmp_path / "b/1.jpg", "left": tmp_path / "b/2.png"}),
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no header"),
        (b"person,face\n", "no rows"),
        (b"person,face\n,a.jpg\n", "line 2: The id is missing"),
        (b"person,face\na,a.jpg\nb,\n", "line 3: The row names no image"),
        (b"person,face\nDoe, J,a.jpg\n", "line 2: The row has more cells"),
        (b"person,face,frame\na,b,c\n", "line 2: The row has a frame and other images"),
        (b"person,left,left\na,b,c\n", "left is there twice"),
        (b'person,face\na,"a.jpg\nb,b.jpg\n', "quotation marks"),
        (b"\xd0\xcf\x11\xe0 an xls file", "old workbook"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0", "neither a list"),
    ],
)
def test_unclear_manifests_name_the_cause(tmp_path, data, cause):
    (tmp_path / "m.csv").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_manifest(tmp_path / "m.csv")


CELLS = st.text("0123456789abc김é ,;'\"|%=<>", min_size=1, max_size=9).map(str.strip).filter(bool)


@SEEDED
@given(
    people=st.lists(st.tuples(CELLS.filter(lambda one: one[0] not in "'="), CELLS), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    spell=st.sampled_from([str.lower, str.upper, " {} ".format]),
    above=st.sampled_from([[], [["Site 4"]], [[], ["", "", ""]]]),
)
def test_any_saved_manifest_reads_alike(tmp_path, people, delimiter, ending, encoding, quoting, spell, above):
    with (tmp_path / "m.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator=ending, quoting=quoting)
        writer.writerows([*above, map(spell, ("person", "name", "left")), *([*one, "a\\b.png"] for one in people)])
    rows = read_manifest(tmp_path / "m.csv")
    assert [(row.person, row.name) for row in rows] == people
    assert all(row.images == {"left": tmp_path / "a" / "b.png"} for row in rows)


@SEEDED
@given(st.binary(max_size=60) | st.text(',;"\n\r\0ab', max_size=40).map(str.encode))
def test_any_bytes_below_a_header_give_rows_or_a_refusal(tmp_path, data):
    (tmp_path / "m.csv").write_bytes(b"person,face\n" + data)
    try:
        assert all(row.person and row.images for row in read_manifest(tmp_path / "m.csv"))
    except InputError as error:
        assert "m.csv" in str(error)
