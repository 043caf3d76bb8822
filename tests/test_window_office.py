"""The office's side of the window: records, the roll call, the first run, upkeep, and the threshold's report."""

import threading

from helpers import PASSPHRASE, shots
from PySide6.QtCore import Qt
from PySide6.QtPrintSupport import QPrintDialog, QPrinterInfo
from PySide6.QtWidgets import QLabel

from station.capture.cameras import DEVICE, CameraChoice
from station.desk import Desk
from station.domain.traits import Trait
from station.errors import GalleryError
from station.gui import theme
from station.gui.pages.first_run import SetUpStep
from station.gui.parts import printing
from station.synthetic.people import CAST

ONE, NEW = CAST[0], CAST[2]


def approve(driver, *texts, dialog=None):
    dialog = dialog or driver.dialog
    for field, text in zip(dialog.fields.values(), texts, strict=False):
        field.setText(text)
    dialog.supervisor.setText("admin")
    dialog.supervisor_passphrase.setText(PASSPHRASE)
    driver.press(dialog.confirm_button)


def test_an_operator_registers_signs_in_and_out_and_prints_the_roll_call(
    make_driver, operator_desk, desk, monkeypatch, tmp_path
):
    desk.admin.change(site="Works <1>")
    driver = make_driver(cameras=()).enter(operator_desk.session)
    people, status = driver.open(driver.pages.people), driver.window.status
    driver.press(people.visitor_button)
    driver.answer(" ", "", "")
    assert "name is empty" in driver.dialog.notice.text()
    driver.answer("<b>Guest</b>", "Couriers", "Drawn host")
    driver.until(lambda: "Front desk (In)  ·  1 on site" in status.gallery.text())

    driver.press(people.register_button)
    record = driver.dialog.fields[""]
    for field, text in ((record.person_id, "007"), (record.name, "Zoë"), (record.access_until, "2020-01-01")):
        field.setText(text)
    driver.answer()
    panel, rows = people.panel, people.table.rows
    driver.until(lambda: panel.person and panel.person.id == "007")
    assert (rows.index(0, 4).data(), panel.passage_button.text()) == ("! Ended 2020-01-01", "Admit by hand…")
    assert not (panel.renew_action.isVisible() or "Consent" in [one.text() for one in panel.findChildren(QLabel)])
    driver.press(panel.edit_button)
    driver.dialog.fields[""].access_until.clear()
    driver.answer()
    assert driver.dialog.supervisor.isVisible()
    approve(driver)
    driver.until(lambda: panel.passage_button.text() == "Sign in…")
    driver.press(panel.passage_button)
    driver.answer()

    printed, at_once, pdf = [], printing.print_at_once, tmp_path / "no printer.pdf"
    monkeypatch.setattr(printing, "print_at_once", lambda html: printed.append(html) or "the printer")
    on_site = driver.open(driver.pages.on_site)
    driver.type(on_site.search, "zoe")
    driver.press(on_site.print_button)
    sheet = printing.as_document(*printed).toPlainText()
    assert all(words in sheet for words in ("Works <1>", "☐\n<b>Guest</b>\nV0001\nVisitor of Drawn host", "☐\nZoë"))
    monkeypatch.setattr(printing, "print_at_once", at_once)
    monkeypatch.setattr(QPrinterInfo, "defaultPrinter", QPrinterInfo)
    monkeypatch.setattr(QPrintDialog, "exec", lambda asked: asked.printer().setOutputFileName(str(pdf)) or 1)
    driver.press(on_site.print_button)
    assert pdf.read_bytes().startswith(b"%PDF")
    on_site.table.selectRow(0)
    driver.press(on_site.sign_out_button)
    assert [one.id for one in desk.site.roll_call()] == ["V0001"]
    on_site.more_button.menu().actions()[1].trigger()
    driver.answer()
    assert desk.site.roll_call() == []


def test_a_record_is_barred_and_corrected(no_cameras, desk, drawn):
    driver = no_cameras
    people = driver.open(driver.pages.people)
    people.table.selectRow(0)
    panel, rows = people.panel, people.table.rows
    panel.bar_action.trigger()
    driver.answer("Theft")
    driver.until(lambda: panel.notice.text() == "✕ Barred: Theft")
    access = rows.index(0, 4)
    assert (access.data(), access.data(Qt.ItemDataRole.ForegroundRole)) == ("✕ Barred", theme.colour("bad"))
    assert not panel.passage_button.isEnabled()
    panel.unbar_action.trigger()
    driver.answer("Cleared")
    panel.change_id_action.trigger()
    driver.answer("42")
    driver.until(lambda: panel.person and (panel.person.id, panel.person.access.bar) == ("42", ""))

    panel.samples_action.trigger()
    samples = driver.dialog

    def ask(button, row):
        driver.settle()
        samples.pictures.setCurrentRow(row)
        driver.press(button)
        return next(one for one in samples.children() if hasattr(one, "confirm_button") and one.isVisible())

    def eyes(trait):
        return [crop.tobytes() for crop in desk.photos(desk.person("42"))[trait]]

    left = eyes(Trait.LEFT)
    approve(driver, "Blurred", dialog=ask(samples.remove_button, 4))
    assert eyes(Trait.LEFT) == left[::2]
    driver.until(lambda: samples.pictures.count() == 8)
    driver.will_pick(drawn / ONE.id / "left-4.png")
    approve(driver, "Old", dialog=ask(samples.replace_button, 3))
    assert (len(left := eyes(Trait.LEFT)), desk.admin.count_audit("remove sample")) == (2, 2)
    driver.until(lambda: not samples.remove_button.isEnabled())
    approve(driver, "Wrong way round", dialog=ask(samples.swap_button, 0))
    assert eyes(Trait.RIGHT) == left

    question = ask(samples.remove_button, 0)
    desk.corrections.remove_sample("42", "face", 1, "At another desk")
    approve(driver, "Too late", dialog=question)
    assert ("changed meanwhile" in question.notice.text(), desk.person("42").samples[Trait.FACE]) == (True, 2)


def test_the_first_run_ticks_itself_and_is_for_the_administrator_of_a_new_gallery(
    make_driver, session, engines, tmp_path
):
    path = tmp_path / "new" / "g.db"
    with Desk.create(path, engines, passphrase=PASSPHRASE, pack="builtin") as desk:
        driver = make_driver(path, cameras=())
        pages, page = driver.pages, driver.pages.first_run

        def is_offered_to(signed_in):
            driver.window.lock()
            driver.enter(signed_in).settle()
            return pages.current is page and pages.buttons[page].isVisible()

        assert (is_offered_to(session), is_offered_to(desk.session), page.done) == (False, True, set())
        for step, shown in zip(
            SetUpStep, (pages.cameras, pages.settings.accounts, pages.settings.backups, pages.enroll), strict=True
        ):
            driver.press(driver.open(page).buttons[step])
            assert shown.isVisible()

        desk.admin.add_account("front desk", "an operator's words")
        desk.records.register("no samples")
        desk.backups.schedule(tmp_path)
        with Desk.open(path, engines, account="front desk", passphrase="an operator's words") as operator:
            assert not is_offered_to(operator.session)
        assert (is_offered_to(desk.session), page.done) == (True, {SetUpStep.OPERATOR, SetUpStep.BACKUP})
        driver.until(lambda: "Backup" in driver.window.status.backup.text())

        driver.shell.cameras.choose("face", CameraChoice(DEVICE, "face", "face camera"))
        desk.enroll(NEW.id, consent=True, **shots(NEW, "face"))
        driver.until(lambda: page.done == set(SetUpStep))
        driver.press(page.put_away_button)
        assert (pages.current, is_offered_to(desk.session)) == (pages.verify, False)


def test_upkeep_neither_piles_up_nor_nags_and_the_status_bar_warns(no_cameras, desk, monkeypatch, later, tmp_path):
    driver, shell, status = no_cameras, no_cameras.shell, no_cameras.window.status
    driver.settle()
    runs, said, long_job = [], [], threading.Event()

    def failing(_desk):
        runs.append(1)
        raise GalleryError("The disk is full.")

    monkeypatch.setattr(Desk, "upkeep", failing)
    shell._upkeep_timer.stop()
    shell.said.connect(lambda text, _: said.append(text))
    shell.back.call(long_job.wait)
    for _ in range(3):
        shell._upkeep_timer.timeout.emit()
    long_job.set()
    driver.settle()
    shell.keep_up()
    driver.settle()
    assert (len(runs), said) == (2, ["The disk is full."])

    monkeypatch.setattr("station.desk.scanners.Scanners.approved", lambda _: frozenset({"a fingerprint"}))
    desk.backups.schedule(tmp_path)
    desk.backups.run_due()
    later(days=3)
    driver.until(lambda: status.overdue.text() == "! Backup 3 days ago: overdue")
    assert (status.challenge.text(), shell.cameras.trusted) == ("! Head turns are off", {"a fingerprint"})


def test_a_threshold_takes_a_reason_and_its_report_has_old_and_new_but_no_names(no_cameras, desk, tmp_path):
    driver = no_cameras
    desk.admin.change(site="Works <1>")
    desk.enroll("second id", consent=True, allow_duplicate="A slip", **shots(ONE))
    page = driver.open(driver.pages.thresholds)
    driver.choose(page.source, "gallery")
    driver.until(lambda: "second id" in page.close_pairs.text())
    page.target.setValue(50_000)
    driver.until(page.apply_button.isEnabled)
    driver.press(page.apply_button)
    driver.answer(" ")
    assert ("reason is empty" in driver.dialog.notice.text(), desk.settings.fmr) == (True, 1e-4)
    driver.answer("Yearly review")
    driver.until(lambda: not page.apply_button.isEnabled())

    driver.will_pick(tmp_path / "report.html")
    page.export_button.menu().actions()[1].trigger()
    driver.settle()
    report = printing.as_document((tmp_path / "report.html").read_text(encoding="utf-8")).toPlainText()
    wanted = ("Works <1>", "admin (administrator)", "every trait", "Yearly review", "Pairs of people within it\n1\n1")
    assert [words for words in wanted if words not in report] == []
    assert "0.292 (1 stranger in 10,000)\n0.283 (1 stranger in 50,000)" in report
    assert not ("second id" in report or ONE.name in report)
    driver.window.lock()
    assert page.close_pairs.text() == ""
