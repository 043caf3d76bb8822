"""Set-up, signing in, locking, and the pages for people, history and settings."""

import json
import os
import subprocess
import sys
import zipfile
from datetime import timedelta

from helpers import PASSPHRASE
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit

from station.desk import Desk
from station.desk.engine import Engines
from station.domain.traits import Trait
from station.gui.parts.pictures import Picture
from station.gui.parts.table import PAGE
from station.support import clock
from station.synthetic.people import CAST

ONE, TWO, NEW = CAST[:3]


def submit(driver, *texts):
    form = driver.gate.current
    for field, text in zip(form.fields.values(), texts, strict=False):
        driver.type(field, text)
    driver.press(form.submit_button)
    return driver.gate.current.notice.text()


def test_first_run_the_recovery_key_locking_and_signing_in(make_driver, tmp_path):
    driver = make_driver(tmp_path / "new" / "g.db")
    gate = driver.gate
    assert "differ" in submit(driver, "boss", PASSPHRASE, "a slip")
    assert "too short" in submit(driver, "boss", "short", "short")
    assert "builtin" in submit(driver, "boss", PASSPHRASE, PASSPHRASE)
    key = gate.key.text()
    assert (len(key), gate.keep.submit_button.isEnabled()) == (39, False)
    driver.press(gate.key_kept)
    submit(driver)
    assert (driver.window.is_ready, gate.key.text(), "Nobody is enrolled yet" in driver.pages.verify.detail.text()) == (
        True,
        "",
        True,
    )

    driver.key(Qt.Key.Key_L, Qt.KeyboardModifier.ControlModifier)
    assert "passphrase is wrong" in submit(driver, "boss", "a wrong guess")
    driver.press(gate.sign_in.other_buttons[0])
    submit(driver, key, "boss", "different words", "different words")
    assert driver.shell.state.account.name == "boss"
    driver.press(driver.pages.lock_button)
    submit(driver, "BOSS", "different words")
    assert driver.pages.isVisible()


def test_the_idle_window_locks_and_forgets_everybody(driver, desk, monkeypatch):
    assert driver.visit(ONE.id, ONE) == "Match"
    driver.stage.person = NEW
    driver.begin_enrolment("drawn-new", "Drawn newcomer")
    driver.review()
    page = driver.open(driver.pages.people)
    page.table.selectRow(0)
    driver.press(page.panel.edit_button)
    monkeypatch.setattr("station.gui.window.MINUTE_MILLISECONDS", 100)
    desk.admin.change(idle_minutes=1)
    driver.until(lambda: driver.gate.isVisible() and not driver.stage.open_cameras)
    driver.settle()

    assert ("idle" in driver.gate.current.notice.text(), driver.dialog) == (True, None)
    texts = [one.text() for kind in (QLabel, QLineEdit) for one in driver.pages.findChildren(kind)]
    assert not [text for text in texts if "drawn" in text.lower()]
    assert not any(picture.image for picture in driver.pages.findChildren(Picture))
    assert (driver.shell.front._desk, driver.shell.back._session) == (None, None)


def test_a_key_press_puts_the_idle_lock_off(no_cameras, qtbot):
    timer = no_cameras.window._idle
    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.start()
    qtbot.wait(600)
    before = timer.remainingTime()
    qtbot.keyClick(no_cameras.window.windowHandle(), Qt.Key.Key_A)
    assert timer.remainingTime() > before


def test_an_operator_sees_no_administration_and_is_locked_out_when_removed(make_driver, operator_desk, desk):
    driver = make_driver(cameras=()).enter(operator_desk.session)
    people = driver.open(driver.pages.people)
    people.table.selectRow(0)
    offered = [action.text() for action in people.panel.more_button.menu().actions() if action.isVisible()]
    assert offered == ["See the samples…", "Renew consent…", "Change the id…", ""]
    thresholds = driver.open(driver.pages.thresholds)
    thresholds.target.setValue(100)
    driver.until(thresholds.revert_button.isEnabled)
    assert not thresholds.apply_button.isEnabled()
    settings = driver.open(driver.pages.settings)
    assert not (settings.save_button.isVisible() or settings.backup_button.isVisible() or settings.tabs.isTabVisible(1))
    desk.admin.remove_account("front desk")
    driver.until(driver.gate.isVisible)
    assert "removed" in driver.gate.current.notice.text()


def test_people_are_searched_sorted_edited_renewed_exported_and_erased(no_cameras, desk, tmp_path, later):
    driver = no_cameras
    page = driver.open(driver.pages.people)
    driver.qtbot.keyClick(page.table, Qt.Key.Key_1, Qt.KeyboardModifier.AltModifier)
    driver.settle()
    page.table.selectRow(0)
    driver.settle()
    assert (page.panel.person.id, all(one.image for one in page.panel.pictures.values())) == (TWO.id, True)
    driver.press(page.panel.edit_button)
    driver.type(driver.dialog.fields[""].name, "<b>x</b> %")
    driver.answer()
    driver.type(page.search, "%")
    driver.settle()
    assert (page.table.rows.total, page.panel.name.text()) == (1, "<b>x</b> %")
    driver.will_pick(tmp_path / "two.zip")
    page.panel.export_action.trigger()
    driver.press(driver.dialog.fields[""])
    driver.answer()
    with zipfile.ZipFile(tmp_path / "two.zip") as archive:
        assert "face-1.iso" in archive.namelist()

    later(days=800)
    driver.until(lambda: page.expired.text() == "Consent ended (2)" and "ended" in page.panel.notice.text())
    page.panel.renew_action.trigger()
    driver.answer()
    assert "tick the box" in driver.dialog.notice.text()
    driver.press(driver.dialog.fields[""])
    driver.answer()
    driver.press(page.erase_expired_button)
    driver.answer()
    assert [(one.id, one.consent.expired) for one in desk.people()] == [(TWO.id, False)]
    assert ONE.id in driver.dialog.text.toPlainText()
    driver.dialog.accept()

    driver.press(page.panel.add_button)
    assert (driver.pages.current, driver.pages.enroll.person.text()) == (driver.pages.enroll, TWO.id)
    driver.open(page).table.selectRow(0)
    page.panel.erase_action.trigger()
    driver.answer()
    assert f"Erased: {TWO.id} (<b>x</b> %)" in driver.dialog.text.toPlainText()
    assert (desk.people(), page.table.rows.total, page.panel.person) == ([], 0, None)


def test_long_lists_are_fetched_a_page_at_a_time_filtered_and_exported(no_cameras, desk, tmp_path):
    driver = no_cameras
    with desk.gallery.transaction():
        for number in range(5 * PAGE):
            entry = {"account": "admin", "kind": "verify", "source": "files", "traits": "face", "tries": 1}
            desk.gallery.store.attempts.add(
                {"at": clock.stamp()} | entry | {"decision": "no match" if number % 10 else "match", "distance": number}
            )
    desk.admin.admit(ONE.id, "Known to the porter")
    page = driver.open(driver.pages.history)
    rows = page.table.rows
    assert (rows.total, len(rows._pages)) == (5 * PAGE + 1, 1)
    page.table.scrollToBottom()
    driver.until(lambda: rows.index(5 * PAGE, 9).data() == "0.000")

    driver.choose(page.decision, "match")
    driver.choose(page.period, 1)
    driver.will_pick(tmp_path / "matches.csv")
    driver.press(page.export_button)
    assert rows.total == len((tmp_path / "matches.csv").read_text().splitlines()) - 1 == 100
    driver.choose(page.decision, 0)
    driver.type(page.search, "person 1")
    driver.settle()
    assert (rows.total, rows.index(0, 3).data()) == (1, "✓ Admitted by hand")

    driver.choose(page.period, "between")
    today = clock.today()
    for first, last, found in (
        (today, today, 1),
        ("", today - timedelta(1), 0),
        (today, " ", 1),
        (today, "2001-01-01", None),
        ("1/4/2027", "", None),
        ("0001-01-01", "", None),
    ):
        page.first_day.setText(str(first))
        page.last_day.setText(str(last))
        driver.settle()
        assert (rows.total, page.export_button.isEnabled()) == (found or 0, found is not None)


def test_a_wait_is_shown_and_an_administrator_admits_or_lifts(driver, desk):
    page = driver.pages.verify.remedies
    for button, action in ((page.lift_button, "lift wait"), (page.admit_button, "admit by hand")):
        for _ in range(9):
            desk.gallery.lockouts.count_failure(desk.person(ONE.id).key)
        assert driver.visit(ONE.id, ONE).startswith("Locked for ")
        driver.press(button)
        driver.answer("New spectacles")
        assert [(one["action"], one["note"]) for one in desk.admin.audit(1)] == [(action, "New spectacles")]
    assert driver.visit(ONE.id, ONE) == "Match"


def test_settings_accounts_backup_restore_import_and_the_audit_log(no_cameras, desk, gallery, drawn, tmp_path):
    driver = no_cameras
    page = driver.open(driver.pages.settings)
    driver.choose(page.pack, "opencv")
    driver.choose(page.policy, "eye")
    driver.press(page.save_button)
    assert ("Cannot fetch" in page.notice.text(), desk.settings.policy) == (True, "every")
    driver.choose(page.pack, "builtin")
    driver.press(page.save_button)
    assert desk.settings.policy == "eye"

    driver.will_pick(tmp_path / "backup.db")
    driver.press(page.backup_button)
    desk.erase(ONE.id)
    desk.rename(TWO.id, "A slip")
    driver.press(page.restore_button)
    driver.answer()
    assert "Left erased: 1" in driver.dialog.text.toPlainText()
    assert [one.name for one in desk.people()] == [TWO.name]
    driver.dialog.accept()

    page.tabs.setCurrentWidget(page.accounts)
    driver.press(page.accounts.add_button)
    driver.answer("front desk", "some words to sign in", "some words to sign in")
    page.accounts.table.selectRow(1)
    driver.press(page.accounts.reset_button)
    driver.answer("other words to sign in", "other words to sign in")
    Desk.open(gallery, account="front desk", passphrase="other words to sign in").close()
    driver.press(page.accounts.remove_button)
    driver.answer()
    page.tabs.setCurrentWidget(page.audit)
    driver.press(page.audit.check_button)
    assert (page.audit.notice.text()[0], page.audit.table.rows.record(0)["action"]) == ("✓", "remove account")

    people = driver.open(driver.pages.people)
    driver.will_pick(drawn / NEW.id / "..")
    people.import_button.menu().actions()[1].trigger()
    driver.press(driver.dialog.fields[""])
    driver.answer()
    assert "People enrolled: 3" in driver.dialog.text.toPlainText()
    driver.dialog.accept()

    driver.open(page).tabs.setCurrentIndex(0)
    driver.press(page.passphrase_button)
    driver.answer("a wrong guess", "newer words to sign in", "newer words to sign in")
    assert "wrong" in driver.dialog.notice.text()
    driver.answer(PASSPHRASE, "newer words to sign in", "newer words to sign in")
    Desk.open(gallery, passphrase="newer words to sign in").close()
    assert driver.open(people).table.rows.total == 3


def test_a_lost_gallery_is_restored_from_the_first_screen(make_driver, desk, tmp_path):
    desk.admin.back_up(tmp_path / "backup.db")
    driver = make_driver(tmp_path / "new" / "g.db")
    driver.will_pick(tmp_path / "backup.db")
    driver.press(driver.gate.set_up.other_buttons[0])
    assert "Restored: 2" in submit(driver, "admin", PASSPHRASE)
    submit(driver, "admin", PASSPHRASE)
    assert driver.shell.state.people == 2


def test_a_new_face_pack_re_encodes_in_the_background(make_driver, session, desk, opencv_models):
    engines = Engines(opencv_models)
    driver = make_driver(models=engines).enter(session)
    page, tasks = driver.open(driver.pages.settings), set()
    driver.shell.back.progressed.connect(lambda _, task, *__: tasks.add(task))
    driver.choose(page.pack, "opencv")
    driver.press(page.save_button)
    driver.until(lambda: "Re-encoding" in tasks)
    driver.settle()
    assert {one.model for one in desk.people()} == {engines["opencv"].matcher.digest}
    driver.open(driver.pages.verify)
    assert driver.visit(ONE.id, ONE) == "Match"


PROGRAM = """
import json, sys
from station.cli import main
for command in json.loads(sys.argv[1]):
    try:
        main(command)
    except SystemExit as ended:
        assert not ended.code, command
"""


def test_the_window_and_four_programs_share_a_gallery(driver, desk, gallery, drawn, tmp_path):
    def images(person, shot):
        return [part for trait in Trait for part in (f"--{trait}", str(drawn / person.id / f"{trait}-{shot}.png"))]

    def life(person):
        enrol = ["enroll", person.id, "--consent", *images(person, 1)]
        return [enrol, ["verify", person.id, *images(person, 2)], ["erase", person.id, "--yes"], enrol]

    scripts = [
        life(NEW),
        life(CAST[3]),
        [["identify", *images(TWO, 4)]] * 3,
        [["backup", str(tmp_path / "b.db")], *[["list"], ["audit", "check"], ["rename", TWO.id, TWO.name]] * 4],
    ]
    environment = os.environ | {"STATION_GALLERY": str(gallery), "OMP_NUM_THREADS": "1"}
    programs = [
        subprocess.Popen([sys.executable, "-c", PROGRAM, json.dumps(script)], env=environment, stderr=subprocess.PIPE)
        for script in scripts
    ]
    while any(program.poll() is None for program in programs):
        assert driver.visit(ONE.id, ONE) == "Match"
    assert [(program.communicate()[1], program.returncode) for program in programs] == [(b"", 0)] * 4

    driver.stage.person = NEW
    driver.press(driver.pages.verify.identify_button, settle=False)
    assert driver.verdict() == "Match"
    subprocess.run([sys.executable, "-m", "station", "erase", NEW.id, "--yes"], env=environment, check=True)
    driver.press(driver.pages.verify.identify_button, settle=False)
    assert driver.verdict() == "No match"
    assert desk.admin.check_audit()
