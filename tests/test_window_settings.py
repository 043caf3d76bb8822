"""Doors, the backup schedule, the site's settings and the audit log, through the window."""

import sys

from test_doors import server  # noqa: F401


def test_a_door_is_added_tested_and_removed(no_cameras, desk, server, monkeypatch, tmp_path):  # noqa: F811
    monkeypatch.setattr("station.capture.preferences.default_file", lambda: tmp_path / "own.json")
    driver = no_cameras
    page = driver.open(driver.pages.settings)
    page.tabs.setCurrentWidget(doors := page.doors)
    driver.press(doors.webhook_button)
    driver.answer("Turnstile", "no address", "", "")
    assert "no web address" in driver.dialog.notice.text()
    driver.answer("Turnstile", server.url, "", "")
    assert "whsec_" in driver.dialog.text.toPlainText()
    driver.dialog.accept()

    driver.type(doors.name, "North door")
    driver.choose(doors.direction, "both")
    driver.press(doors.save_button)
    assert (driver.shell.state.desk, driver.shell.state.direction) == ("North door", "both")
    doors.table.selectRow(0)
    driver.press(doors.test_button)
    assert server.heard == []
    driver.answer()
    assert (doors.notice.text()[0], [(one["desk"], one["open"]) for one in server.events()]) == (
        "✓",
        [("North door", True)],
    )

    server.status = 500
    said = []
    driver.shell.said.connect(lambda text, _: said.append(text))
    driver.shell.front.submit(lambda desk: desk.admin.admit("drawn-01", "Known"))
    driver.until(lambda: "error 500" in doors.outcome.text())
    assert any("may not have opened" in text for text in said)
    driver.press(doors.remove_button)
    driver.answer()
    driver.press(doors.command_button)
    driver.answer("Latch", sys.executable)
    assert (doors.table.rows.total, doors.table.rows.record(0).target) == (1, sys.executable)


def test_the_schedule_the_sites_settings_and_the_audit_log(no_cameras, desk, tmp_path):
    driver = no_cameras
    desk.admin.change(challenge="always")
    driver.shell.poll()
    driver.until(lambda: driver.shell.state.settings.challenge == "always")
    page = driver.open(driver.pages.settings)
    driver.press(page.backups.schedule_button)
    driver.answer("")
    assert "Choose a folder" in driver.dialog.notice.text()
    driver.answer(str(tmp_path))
    driver.until(lambda: "0 h ago" in page.backups.summary.text())
    assert len(list(tmp_path.glob("station-*.db"))) == 1
    driver.press(page.backups.stop_button)
    driver.answer()
    assert desk.backups.state().folder is None

    driver.type(page.site, "North works")
    page.visitor_days.setValue(30)
    driver.choose(page.challenge, "off")
    driver.press(page.save_button)
    driver.answer("")
    assert ("reason is empty" in driver.dialog.notice.text(), desk.settings.challenge) == (True, "always")
    driver.answer("A guard watches")
    assert (desk.settings.challenge, desk.settings.site, desk.settings.visitor_days) == ("off", "North works", 30)
    page.attempt_days.setValue(3)
    driver.press(page.save_button)
    assert desk.settings.attempt_days != 3
    driver.answer()
    assert desk.settings.attempt_days == 3

    page.tabs.setCurrentWidget(audit := page.audit)
    desk.admin.change(consent_text="I agree to another text.")
    driver.type(audit.search, "text")
    driver.settle()
    shown = []
    for number in range(audit.table.rows.total):
        audit.table.selectRow(number)
        shown.append(audit.whole_entry.text()[:12])
    assert (shown[0], {one[:3] for one in shown[1:]}) == ("consent_text", {"at "})
    driver.type(audit.search, "was always")
    driver.settle()
    audit.table.selectRow(0)
    assert (audit.table.rows.total, audit.whole_entry.text()) == (2, "challenge = off (was always) – A guard watches")
    driver.will_pick(tmp_path / "audit.csv")
    driver.press(audit.export_button)
    assert len((tmp_path / "audit.csv").read_text(encoding="utf-8-sig").splitlines()) == 3
