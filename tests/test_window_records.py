"""The window's side of consent, look-alikes, records that need samples, and the choice of models."""

import json
from datetime import timedelta

import pytest
from helpers import PASSPHRASE
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QTableView

from station.desk.engine import Engines
from station.domain.traits import Trait
from station.runtime import model_files
from station.support import assets, clock
from station.synthetic.people import CAST

ONE, TWO, NEW = CAST[:3]


def give_files(driver, drawn, person, *traits):
    """With an exception for each other trait."""
    page = driver.pages.enroll
    for step, trait in enumerate(Trait, 1):
        driver.press(page.step_buttons[step])
        if trait in traits:
            driver.will_pick(drawn / person.id / f"{trait}-1.png")
            driver.press(page.capture.open_button)
        else:
            driver.press(page.capture.exception_button)
            driver.answer()
    driver.press(page.step_buttons[-1])
    return driver.review()


@pytest.mark.parametrize("days", [0, 1, 360, 3650])
def test_a_typed_last_day_is_the_one_that_is_saved(no_cameras, desk, days):
    driver, day = no_cameras, (clock.today() + timedelta(days)).isoformat()
    page = driver.open(driver.pages.people)
    page.table.selectRow(0)
    page.panel.renew_action.trigger()
    driver.press(driver.dialog.fields[""])
    field = driver.dialog.fields["Until"]
    for typed in ("2001-01-01", f"{day[:4]}-02-30", "1/4/2030", day):
        driver.type(field, typed)
        assert field.text() == typed
        driver.press(driver.dialog.confirm_button)
    assert (driver.dialog, desk.person(ONE.id).consent.until) == (None, day)


def test_the_calendar_has_room_for_every_day(no_cameras, qtbot):
    field = no_cameras.open(no_cameras.pages.enroll).until
    no_cameras.press(field.calendar_button)
    days = field.findChild(QTableView)
    no_cameras.until(days.isVisible)
    assert all(days.sizeHintForColumn(column) <= days.columnWidth(column) for column in range(7))
    assert days.rowViewportPosition(6) + days.rowHeight(6) <= days.viewport().height()
    expected = field.day + timedelta(1)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Return):
        qtbot.keyClick(days, key)
    assert (field.day, QApplication.activePopupWidget()) == (expected, None)


def test_a_consent_records_the_text_that_was_shown_and_a_face_alone_is_cautioned(no_cameras, desk, drawn):
    driver, shown = no_cameras, desk.settings.consent_text
    page = driver.open(driver.pages.enroll)
    driver.type(page.person, "new")
    driver.press(page.consent)
    desk.admin.change(consent_text="A text that nobody has read.")
    assert "often refuses the right person" in give_files(driver, drawn, NEW, Trait.FACE)
    driver.press(page.next_button)
    assert "often refuses the right person" in page.notice.text()
    consent = desk.person("new").consent
    assert (desk.gallery.store.consent_texts()[consent.version], consent.fixed) == (shown, False)


def test_a_supervisor_lets_an_operator_enroll_a_look_alike(make_driver, operator_desk, desk, drawn):
    driver = make_driver(cameras=()).enter(operator_desk.session)
    page = driver.begin_enrolment("twin")
    assert "enrolled already" in give_files(driver, drawn, ONE, Trait.FACE)
    driver.press(page.review.twin_button)
    driver.answer(" ")
    assert "reason is empty" in driver.dialog.notice.text()
    driver.approve("admin", "a wrong guess", "Her twin")
    assert not page.next_button.isEnabled()
    driver.approve("admin", PASSPHRASE, "Her twin")
    driver.press(page.next_button)
    assert ("twin", "Her twin") in {(one["person"], one["note"]) for one in desk.admin.audit()}


def test_a_record_that_needs_samples_is_shown_and_mended(spoil, make_driver, session, desk):
    spoil(ONE.id, "left", "right")
    driver = make_driver().enter(session)
    assert driver.visit(ONE.id, ONE) == "Needs new samples"
    people = driver.open(driver.pages.people)
    driver.until(lambda: "1 in need of new samples" in driver.window.status.gallery.text())
    driver.press(people.needing)
    people.table.selectRow(0)
    driver.settle()
    assert (people.table.rows.total, "new samples of the left eye and" in people.panel.notice.text()) == (1, True)
    page = driver.begin_enrolment(ONE.id)
    assert "must vouch" in driver.review()
    driver.press(page.review.vouch_button)
    driver.answer("Passport seen")
    driver.press(page.next_button)
    driver.open(driver.pages.verify)
    assert driver.visit(ONE.id, ONE) == "Match"


def test_settings_fetch_the_better_pack_or_load_it_from_a_folder(
    make_driver, session, desk, opencv_models, tmp_path, monkeypatch
):
    monkeypatch.setattr(model_files, "installed_folder", lambda: tmp_path / "installed")
    driver = make_driver(models=Engines(), cameras=()).enter(session)
    page = driver.open(driver.pages.settings)
    driver.press(page.fetch_button)
    assert ("Cannot fetch" in page.notice.text(), page.adopt_button.isVisible()) == (True, False)
    driver.will_pick(opencv_models)
    driver.press(page.folder_button)
    driver.until(page.fetch_button.isHidden)
    assert desk.settings.pack == "opencv"


def test_an_administrator_makes_a_folders_models_the_gallerys(make_driver, session, desk, tmp_path):
    calibration = json.loads((assets.MODELS / "calibration-builtin.json").read_text())
    (tmp_path / "calibration-builtin.json").write_text(json.dumps(calibration | {"face_weight": 0.4321}))
    driver = make_driver(models=Engines(tmp_path)).enter(session)
    assert driver.visit(ONE.id, ONE) == "Not checked"
    page = driver.open(driver.pages.settings)
    driver.press(page.adopt_button)
    driver.answer()
    driver.until(page.adopt_button.isHidden)
    driver.open(driver.pages.verify)
    assert driver.visit(ONE.id, ONE) == "Match"
