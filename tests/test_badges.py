import io
from dataclasses import replace
from datetime import datetime

import numpy as np
import PIL.Image
import pypdfium2
import pytest
import zxingcpp
from pass_frames import PASS_BYTES, held_up

from station.capture import qr
from station.capture.badge import Badge
from station.errors import InputError

BOX, OTHER_BOX = (np.random.default_rng(seed).bytes(PASS_BYTES) for seed in range(2))
TEXT = qr.to_text(BOX)
BADGE = Badge("Visitor One", "Front desk", 48213977, datetime(2040, 5, 6, 23, 59).astimezone(), BOX)


def enlarged(picture):
    return picture.repeat(4, 0).repeat(4, 1)


def pdf_text(badge):
    with pypdfium2.PdfDocument(badge.drawn("pdf")) as document:
        return document[0].get_textpage().get_text_range()


@pytest.mark.parametrize(
    "typed",
    [
        TEXT + "\r\n",
        TEXT.lower() + "\t",
        f"\x02{TEXT}\x03",
        f"]Q1{TEXT}\r",
        f"\ufeff {TEXT[:300]}\n{TEXT[300:]} ",
        "".join(chr(ord(letter) + 0xFEE0) for letter in TEXT),
    ],
    ids=["line end", "caps lock", "framed", "named", "pasted", "full width"],
)
def test_text_is_read_as_scanners_type_it(typed):
    assert qr.from_text(typed) == BOX


@pytest.mark.parametrize("typed", ["", "PASS", "drawn-01", TEXT[1:], TEXT[:-1], TEXT.replace("A", "Q"), TEXT * 20])
def test_other_text_is_refused(typed):
    with pytest.raises(InputError, match="not a whole pass"):
        qr.from_text(typed)


def test_no_other_last_letter_gives_the_same_pass():
    for letter in set("0123456789ABCDEFGHIJKLMNOPQRSTUV") - {TEXT[-1]}:
        try:
            assert qr.from_text(TEXT[:-1] + letter) != BOX
        except InputError as refusal:
            assert refusal.code == "pass_unreadable"


def test_the_code_is_read_from_a_webcam_and_from_its_mirror_image():
    frame = held_up(qr.to_picture(BOX), np.random.default_rng(0), diagonal_degrees=78, blur=1.0)

    assert qr.from_frame(frame) == qr.from_frame(frame[:, ::-1]) == BOX


def test_other_codes_are_ignored_and_two_passes_refused():
    ours, theirs = (enlarged(qr.to_picture(box)) for box in (BOX, OTHER_BOX))
    advert = np.array(zxingcpp.create_barcode("no pass", zxingcpp.BarcodeFormat.QRCode).to_image(4))
    advert = np.pad(advert, (0, len(ours) - len(advert)), constant_values=255)

    assert qr.from_frame(advert) is None
    assert qr.from_frame(np.hstack([advert, ours, ours])) == BOX
    with pytest.raises(InputError, match="2 passes"):
        qr.from_frame(np.hstack([ours, theirs]))


@pytest.mark.parametrize("name", ["badge.png", "Besucher ü.PDF"])
def test_a_saved_badge_is_read_whatever_it_is_renamed_to(tmp_path, name):
    BADGE.save(tmp_path / name)

    assert qr.from_file((tmp_path / name).rename(tmp_path / "renamed")) == BOX


def test_a_badge_is_read_from_a_small_sideways_photograph(tmp_path):
    picture = PIL.Image.open(io.BytesIO(BADGE.drawn("png"))).convert("RGB")
    picture.reduce(3).rotate(90, expand=True).save(tmp_path / "photo.jpg", quality=60)

    assert qr.from_file(tmp_path / "photo.jpg") == BOX


def test_a_badge_shows_its_details_and_names_stay_text():
    name = "Zoë $x^2$ <b>{0}\\"
    text = pdf_text(replace(BADGE, name=name, host="Ελένη\n\tЮлия\u202e"))

    for line in (name, "Host: Ελένη Юлия\\u202e", "Pass 48213977", "Valid until 2040-05-06 23:59"):
        assert line in text
    assert "Host" not in pdf_text(replace(BADGE, host=""))


def test_the_longest_names_stay_on_the_badge_and_off_the_code():
    crowded = replace(BADGE, name="W" * 200, host="a long name " * 16)
    plain, full = (np.array(PIL.Image.open(io.BytesIO(badge.drawn("png"))).convert("L")) for badge in (BADGE, crowded))

    assert (full[:, :40] == 255).all() and (full[:, -40:] == 255).all()
    assert np.array_equal(plain[len(plain) // 3 :], full[len(full) // 3 :])


@pytest.mark.filterwarnings("ignore:Glyph 888")
def test_other_fonts_fill_in_and_letters_that_none_has_are_told():
    # The usual font lacks the script capital, which another of Matplotlib's has. The other is no letter in any font.
    badge = replace(BADGE, name="محمد שרה \U0001d49c \u0378")

    assert badge.undrawn == "\u0378"
    assert badge.drawn("png") != replace(badge, name="محمد שרה \U0001d49e \u0378").drawn("png")


def test_a_badge_needs_a_known_ending(tmp_path):
    with pytest.raises(InputError, match=r"\.png or \.pdf"):
        BADGE.save(tmp_path / "badge.docx")
    assert not list(tmp_path.iterdir())


def test_files_without_a_pass_are_refused_with_the_cause(tmp_path):
    blank = PIL.Image.new("L", (60, 80), 255)
    blank.save(tmp_path / "blank.png")
    blank.save(tmp_path / "blank.pdf")
    blank.save(tmp_path / "book.pdf", save_all=True, append_images=[blank] * qr.MAX_PAGES)
    (tmp_path / "cut.pdf").write_bytes(BADGE.drawn("pdf")[:2000])
    (tmp_path / "empty.pdf").touch()
    causes = {"blank.png": "shows no pass", "blank.pdf": "shows no pass", "book.pdf": "more than 10 pages"}
    causes |= {"cut.pdf": "damaged", "empty.pdf": "not an image", "absent.pdf": "Cannot read", ".": "Cannot read"}

    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            qr.from_file(tmp_path / name)
