"""One day at a new site, from the first run to an erasure, all through the window."""

from dataclasses import replace

import openpyxl
from helpers import PASSPHRASE, decrypted
from test_doors import server  # noqa: F401

from station.desk import Desk
from station.domain.traits import Trait
from station.gui.pages.first_run import SetUpStep
from station.gui.parts import printing
from station.synthetic.people import CAST
from station.synthetic.visitors import Act

CLERK, DISMISSED, GUEST = CAST[:3]
GUARD = "guard", "an operator's words"


def sign_in(driver, *typed):
    for field, text in zip(driver.gate.current.fields.values(), typed, strict=False):
        driver.type(field, text)
    driver.press(driver.gate.current.submit_button)


def change_over(driver, account, passphrase):
    driver.press(driver.pages.lock_button)
    sign_in(driver, account, passphrase)
    driver.until(lambda: driver.window.is_ready)


def select(driver, person_id):
    people = driver.open(driver.pages.people)
    driver.type(people.search, person_id)
    driver.settle()
    people.table.selectRow(0)
    driver.until(lambda: people.panel.person and people.panel.person.id == person_id)
    return people.panel


def staff_list(path, drawn):
    book = openpyxl.Workbook()
    book.active.append(["Employee ID", "First Name", "Last Name", "Department", "End Date", "Photo"])
    for person_id, person, until in (
        ("004001", CLERK, None),
        ("004002", DISMISSED, None),
        ("004003", None, "2020-01-31"),
    ):
        photo = person and str(drawn / person.id / "face-1.png")
        book.active.append([person_id, "Drawn", f"member {person_id}", "Stores", until, photo])
    book.save(path)
    return path


def set_up(driver, relay, backups):
    sign_in(driver, "admin", PASSPHRASE, PASSPHRASE)
    driver.press(driver.gate.key_kept)
    sign_in(driver)
    driver.until(lambda: driver.window.is_ready)
    checklist, settings = driver.pages.first_run, driver.pages.settings
    assert driver.pages.current is checklist
    driver.press(checklist.buttons[SetUpStep.OPERATOR])
    driver.press(settings.accounts.add_button)
    driver.answer(*GUARD, GUARD[1])
    driver.press(driver.open(checklist).buttons[SetUpStep.BACKUP])
    driver.press(settings.backups.schedule_button)
    driver.answer(str(backups))
    settings.tabs.setCurrentWidget(settings.doors)
    driver.press(settings.doors.webhook_button)
    driver.answer("Turnstile", relay.url, "", "")
    driver.dialog.accept()


def import_list(driver, path):
    driver.will_pick(path)
    driver.open(driver.pages.people).import_button.menu().actions()[0].trigger()
    driver.settle()
    driver.press(driver.dialog.agreed)
    driver.press(driver.dialog.confirm_button)
    driver.dialog.accept()


def test_a_whole_day(make_driver, engines, server, drawn, tmp_path, monkeypatch, later):  # noqa: F811
    path, backups, printed = tmp_path / "site" / "gallery.db", tmp_path / "backups", []
    backups.mkdir()
    monkeypatch.setattr(printing, "print_at_once", lambda html: printed.append(html) or "the printer")
    driver = make_driver(path)
    pages = driver.pages

    set_up(driver, server, backups)
    import_list(driver, staff_list(tmp_path / "staff.xlsx", drawn))
    driver.open(pages.first_run)
    assert pages.first_run.done == set(SetUpStep)
    select(driver, "004002").bar_action.trigger()
    driver.answer("Dismissed")

    with Desk.open(path, engines, passphrase=PASSPHRASE) as desk:
        driver.challenge(desk)
        session = desk.session
    change_over(driver, *GUARD)
    assert driver.visit("004001", CLERK) == "Match"
    driver.until(lambda: server.heard)
    assert driver.visit("004002", DISMISSED) == "Barred"
    assert driver.visit("004003", GUEST) == "No access"
    driver.will_pick(drawn / CLERK.id / "face-2.png")
    driver.press(pages.verify.cards.slots[Trait.FACE].open_button)
    assert (driver.visit("004001", GUEST), pages.verify.banner.tone) == ("Match", "unchecked")

    driver.stage.person = GUEST
    enroll = driver.open(pages.enroll)
    driver.press(enroll.details.visitor_button)
    driver.type(enroll.name, "Drawn guest")
    driver.press(enroll.consent)
    driver.press(enroll.next_button, settle=False)
    driver.review()
    driver.press(enroll.next_button)
    driver.open(pages.verify)
    assert driver.visit("V0001", GUEST) == "Match"
    driver.until(lambda: len(server.heard) == 2)

    monkeypatch.setattr("station.pipeline.liveness.challenge.ANSWER_SECONDS", 1)
    driver.stage.act = Act.PHOTOGRAPH
    assert driver.visit("004001", CLERK) == "Not live"

    driver.press(driver.open(pages.on_site).print_button)
    assert [name in printed[0] for name in ("member 004001", "Drawn guest", "004002", "004003")] == [
        True,
        True,
        False,
        False,
    ]

    later(days=1)
    driver.shell.keep_up()
    driver.settle()
    change_over(driver, "admin", PASSPHRASE)
    select(driver, "004001").erase_action.trigger()
    driver.answer()
    assert "Erased: 004001" in driver.dialog.text.toPlainText()
    driver.close()

    assert [(one["person"], one["open"], one["liveness"]) for one in server.events()] == [
        ("004001", True, "passed"),
        ("V0001", True, "passed"),
    ]
    copies = sorted(backups.glob("*.db"))
    held = [decrypted(replace(session, path=one)) for one in (path, *copies)]
    assert (len(copies), [b"member 004001" in pages for pages in held]) == (2, [False] * 3)
    assert b"Drawn guest" in held[-1]
