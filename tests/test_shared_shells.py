"""A shared gallery from the command line and in the window."""

import pytest
from helpers import PASSPHRASE

from station.desk import Desk, Entrance

pytest_plugins = ["cluster"]


@pytest.fixture
def moved(desk, url):
    desk.admin.move(url)
    return url


def test_the_move_command_says_what_becomes_of_the_file(station, gallery, url, monkeypatch):
    monkeypatch.setattr("station.gallery.sign_in.default_gallery", lambda: gallery)
    status, told, _ = station("move", url)
    assert (status, "People: 2" in told, "now uses it" in told, f"{gallery} is closed" in told) == (0, True, True, True)
    assert "drawn-01" in station("list")[1]
    assert "has moved" in station("--gallery", gallery, "list")[2]
    assert "holds a gallery already" in station("move", url)[2]
    assert "not a gallery's URL" in station("move", "somewhere.db")[2]
    assert "not a URL" in station("backup", url)[2]


def test_desks_that_spell_the_url_differently_agree_on_whose_doors_and_backups_these_are(desk, url, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    desk.backups.schedule(folder)
    desk.admin.move(url)
    with Desk.open(url.replace("postgresql:", "postgres:") + "&sslmode=prefer", passphrase=PASSPHRASE) as shared:
        assert shared.backups.run_due().parent == folder
        assert shared.erase("drawn-01").backups_cleared == (folder,)


def test_the_first_screen_joins_a_gallery_and_the_window_outlasts_its_server(make_driver, server, moved, tmp_path):
    driver = make_driver(tmp_path / "other" / "none.db", cameras=())
    gate, join = driver.gate, driver.gate.join
    driver.press(gate.join_button)
    for typed, name, refusal in (("server.example", "South", "not a gallery's URL"), (moved, "", "has no name")):
        join.url.setText(typed)
        join.desk.setText(name)
        driver.press(join.submit_button)
        assert refusal in join.notice.text()
    driver.type(join.desk, "South")
    driver.press(join.submit_button)
    assert (gate.current, Entrance().shared) == (gate.sign_in, False)
    driver.type(gate.passphrase, PASSPHRASE)
    driver.press(gate.sign_in.submit_button)
    driver.until(lambda: driver.window.is_ready)
    assert (driver.shell.state.people, driver.shell.state.desk) == (2, "South")
    assert (str(Entrance().path), Entrance().desk) == (moved, "South")

    page, message = driver.open(driver.pages.people), driver.window.status.message
    server.stop()
    try:
        driver.until(lambda: "server is away" in message.text())
        driver.type(page.search, "drawn-02")
        driver.settle()
    finally:
        server.start()
    driver.until(lambda: "server is back" in message.text() and page.table.rows.total == 1)
    assert page.search.text() == "drawn-02"
