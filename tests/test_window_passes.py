"""Passes in the window: issued at enrolment, printed, read on Verify and revoked."""

import numpy as np
import pypdfium2
import pytest
from helpers import shots
from pass_frames import held_up
from PySide6.QtPrintSupport import QPrintDialog

from station.capture import qr
from station.domain.traits import Trait
from station.synthetic.people import CAST

HOLDER, STRANGER = CAST[2], CAST[3]


@pytest.fixture
def issued(driver, desk):
    issued = desk.passes.issue("Visitor One", host="Legal", consent=True, **shots(HOLDER))
    driver.until(lambda: driver.pages.verify.passes.expected)
    return issued


def test_a_pass_is_a_choice_at_enrolment_and_prints_as_a_badge(driver, desk, monkeypatch, tmp_path):
    page, driver.stage.person = driver.open(driver.pages.enroll), HOLDER
    driver.press(page.consent)
    driver.press(page.details.as_pass)
    assert not page.consent.isChecked()
    assert "keeps neither the images" in page.details.consent_text.toPlainText()
    driver.press(page.consent)
    driver.press(page.next_button)
    assert "The name is empty" in page.notice.text()
    driver.type(page.name, "Visitor One")
    driver.type(page.details.profile.host, "Legal")
    driver.press(page.next_button, settle=False)
    assert "None of these samples will be kept" in driver.review()
    driver.press(page.next_button)
    dialog, (holder,) = driver.dialog, desk.people("Visitor One")
    assert (holder.holds_pass, holder.host, holder.samples) == (True, "Legal", {})
    assert not any(page.draft.samples.values())
    driver.press(dialog.close_button)
    assert "neither printed nor saved" in dialog.notice.text()

    printed, saved = tmp_path / "printed.pdf", tmp_path / "saved.png"
    monkeypatch.setattr(QPrintDialog, "exec", lambda asking: asking.printer().setOutputFileName(str(printed)) or True)
    driver.press(dialog.print_button)
    driver.will_pick(saved)
    driver.press(dialog.save_button)
    assert qr.from_file(printed) == qr.from_file(saved)
    with pypdfium2.PdfDocument(printed) as document:
        left, _, right, _ = next(document[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])).get_bounds()
    assert (right - left) / 72 * 25.4 == pytest.approx(105, abs=1)
    assert desk.passes.verify(saved, **HOLDER.visit(4)).matched


def test_a_pass_is_read_from_a_scanner_and_a_file_and_is_revoked(driver, desk, issued, tmp_path):
    page, decoding = driver.pages.verify, driver.pages.verify.result.decoding
    assert driver.visit(issued.text, HOLDER) == "Match"
    assert (page.result.who.text(), page.claim.text(), decoding.isVisible()) == ("Visitor One", "", True)
    assert list(decoding.verdict.wrong_bits_by_trait) == list(Trait)
    assert driver.visit(issued.holder.id, HOLDER) == "Pass refused"
    assert not page.remedies.sign_button.isVisible()

    (badge := tmp_path / "badge.png").write_bytes(issued.drawn)
    driver.will_pick(badge)
    driver.stage.person = STRANGER
    driver.press(page.clear_button)
    driver.press(page.passes.file_button, settle=False)
    assert (driver.verdict(), decoding.verdict.wrong_bits_by_trait) == ("No match", {})

    panel = driver.open(driver.pages.people).panel
    panel.show_person(issued.holder)
    panel.revoke_action.trigger()
    driver.answer("lost")
    driver.open(page)
    assert (driver.visit(issued.text, HOLDER), "was revoked" in page.detail.text()) == ("Pass refused", True)


def test_a_pass_that_is_held_up_begins_one_visit_hands_free(driver, desk, issued, monkeypatch):
    monkeypatch.setattr("station.gui.pages.hands_free._WELCOME_SECONDS", 0)
    page, stage = driver.pages.verify, driver.stage
    code = held_up(qr.to_picture(issued.badge.box), np.random.default_rng(0), 78, 0.7)
    stage.person = HOLDER

    def script(place, frame):
        # A camera whose picture never changes counts as frozen.
        noise = np.random.default_rng().integers(0, 2, (len(code), 1, 1), np.uint8)
        return code ^ noise if place == "face" and not page.runner.running else frame

    stage.script = script
    driver.press(page.strip.hands_free, settle=False)
    driver.until(lambda: page.banner.tone)
    assert (page.banner.text, desk.site.events()[-1]["admitted"]) == ("Match", True)

    looks, seen_in = [], qr.from_frame
    monkeypatch.setattr(qr, "from_frame", lambda frame: looks.append(seen_in(frame)) or looks[-1])
    driver.until(lambda: looks.count(issued.badge.box) > 1)
    assert (page.runner.running, len(desk.attempts())) == (False, 1)
