"""The window shows what an import will change, before it does."""

import os

from station.gui.pages.import_dialog import ask_to_import
from station.gui.parts.dialogs import Question


def opened(driver, path):
    ask_to_import(driver.open(driver.pages.people), driver.shell, path)
    driver.settle()
    return driver.dialog


def cells(dialog):
    model = dialog.table.model()
    return [[model.index(row, column).data() for column in range(3)] for row in range(model.rowCount())]


def test_unknown_columns_are_chosen_and_the_changes_seen_before_the_import(no_cameras, desk, drawn, tmp_path):
    driver, path = no_cameras, tmp_path / "staff.csv"
    path.write_text(f"Matr.;Naam;End Date;Beeld\n007;Ann;03/04/2066;{drawn}/drawn-03/face-1.png\n")
    dialog = opened(driver, path)
    assert (dialog.confirm_button.isEnabled(), "Choose the columns" in dialog.notice.text()) == (False, True)
    for field, header in (("person", "Matr."), ("name", "Naam"), ("face", "Beeld")):
        driver.choose(dialog.columns.boxes[field], header)
        driver.settle()
    outcome, _, reason = cells(dialog)[0]
    assert (outcome, "007 (Ann)" in reason, "--" in reason) == ("Refused", True, False)
    driver.choose(dialog.columns.dates, "dmy")
    driver.settle()
    assert cells(dialog)[0][:2] == ["New", "007 (Ann)"]

    driver.press(dialog.confirm_button)
    assert "consent" in dialog.notice.text()
    driver.press(dialog.agreed)
    os.utime(path, (1, 1))
    driver.press(dialog.confirm_button)
    assert ("meanwhile" in dialog.notice.text(), desk.find("007")) == (True, None)
    driver.press(dialog.confirm_button)
    assert ("New: 1." in driver.dialog.text.toPlainText(), desk.person("007").samples) == (True, {"face": 1})


def test_a_supervisor_approves_wider_access_and_the_erased_are_asked_for(make_driver, desk, operator_desk, tmp_path):
    desk.admin.add_account("chief", "a supervisor's words", "supervisor")
    desk.records.amend("drawn-01", access_until="2066-01-01")
    desk.erase("drawn-02")
    (path := tmp_path / "staff.csv").write_text("ID,Name,Until\ndrawn-01,,2070-01-01\ndrawn-02,Ben,\n")
    driver = make_driver(cameras=()).enter(operator_desk.session)
    dialog = opened(driver, path)
    assert [line[0] for line in cells(dialog)] == ["Refused", "Passed over"]
    driver.press(dialog.erased)
    driver.press(dialog.approve_button)
    question = dialog.findChild(Question)
    driver.type(question.supervisor, "chief")
    driver.type(question.supervisor_passphrase, "a supervisor's words")
    driver.press(question.confirm_button)
    driver.press(dialog.confirm_button)
    assert (desk.person("drawn-01").access.until[:4], desk.person("drawn-02").name) == ("2070", "Ben")
