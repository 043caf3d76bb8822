"""Images and manifests as people save them."""

import numpy as np
import PIL.Image
import pytest

from station.capture.images import as_image, read_image
from station.capture.manifest import read_manifest
from station.errors import InputError
from station.synthetic.people import CAST
from station.traits import Trait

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


def test_bad_image_files_are_refused_with_their_cause(tmp_path):
    PIL.Image.fromarray(FACE).save(tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:3000])
    (tmp_path / "empty.png").touch()
    PIL.Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    causes = {"cut.jpg": "cut short", "empty.png": "not an image", "huge.png": "64 megapixels", "gone": "No such file"}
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
        (b"person,face\n,a.jpg\n", "line 2: the person is missing"),
        (b"person,face\na,a.jpg\nb,\n", "line 3: the row names no image"),
        (b"person,face\nDoe, J,a.jpg\n", "line 2: more cells"),
        (b"person,left,left\na,b,c\n", "left is there twice"),
        (b'person,face\na,"a.jpg\nb,b.jpg\n', "quotation marks"),
        ("person,face\nRené,a.jpg\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_unclear_manifests_name_the_cause(tmp_path, data, cause):
    (tmp_path / "m.csv").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_manifest(tmp_path / "m.csv")
