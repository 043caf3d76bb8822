"""Backups on a schedule, and erasure reaching them."""

import json
from contextlib import closing
from dataclasses import replace

import pytest

from station.desk import Desk, pins
from station.errors import GalleryError, InputError
from station.gallery.sqlite.store import SqliteStore
from station.synthetic.people import CAST

ONE, TWO = (person.id for person in CAST[:2])


@pytest.fixture
def folder(desk, tmp_path):
    (folder := tmp_path / "drive").mkdir()
    desk.backups.schedule(folder, hours=24, keep=2)
    return folder


def held(desk, folder):
    """The ids in each backup, read without opening it as a gallery, which would redo erasures."""
    found = []
    for path in sorted(folder.glob("station-*Z-*.db")):
        with closing(SqliteStore(path, desk.session.secrets)) as store:
            store.check()
            found.append({person.id for person in store.people.listed()})
    return found


def test_an_operator_keeps_to_the_schedule_and_only_its_own_files_are_rotated(desk, operator_desk, folder, later):
    desk.admin.back_up(folder / "station-20200101-000000Z-00000000.db")
    others = set(folder.iterdir())
    made = []
    for _ in range(4):
        made.append(operator_desk.backups.run_due())
        assert operator_desk.backups.run_due() is None
        later(hours=23, minutes=59)
    assert set(folder.iterdir()) - others == {folder / f"{one.name}{end}" for one in made[2:] for end in ("", ".keys")}
    assert others <= set(folder.iterdir())


def test_the_status_has_the_age_and_upkeep_writes_nothing_when_nothing_is_due(desk, tmp_path, later):
    assert (desk.status().last_backup, desk.status().backup_overdue) == ("", False)
    desk.backups.schedule(tmp_path, hours=1)
    desk.upkeep()
    status = desk.status()
    assert (bool(status.last_backup), status.backup_overdue) == (True, False)
    desk.upkeep()
    assert desk.status(status) is status
    later(hours=2, minutes=1)
    assert desk.status(status).backup_overdue


def test_an_erasure_reaches_every_backup_and_the_receipt_says_so(desk, folder, later):
    desk.upkeep()
    later(days=1)
    desk.upkeep()
    newest = max(folder.glob("*.db"))
    (leftover := folder / f"{newest.name.replace('station-2', 'station-1')}.part").write_bytes(newest.read_bytes())
    desk.change_passphrase("words that no backup has seen")
    receipt = desk.erase(ONE)
    assert (held(desk, folder), leftover.exists()) == ([{TWO}, {TWO}], False)
    assert f"erased from the scheduled backups in {folder}" in str(receipt)
    assert desk.admin.restore(newest).people == 1


def test_an_erasure_waits_for_a_drive_that_is_away(desk, folder, caplog, later):
    desk.upkeep()
    away = folder.rename(folder.with_name("away"))
    folder.mkdir()
    receipt = desk.erase(ONE)
    assert (receipt.backups_cleared, receipt.backups_owed, "still hold" in str(receipt)) == ((), (folder,), True)
    later(days=2)
    for _ in range(2):
        desk.upkeep()
    assert (caplog.text.count("is not there"), list(folder.iterdir())) == (2, [])
    assert "is not there" in desk.backups.state().failure
    folder.rmdir()
    away.rename(folder)
    desk.upkeep()
    state = desk.backups.state()
    assert (held(desk, folder), state.owed, state.failure, state.overdue) == ([{TWO}, {TWO}], (), "", False)


def test_a_visitor_leaves_the_backups_by_an_operator_who_came_later(desk, folder, later, request):
    desk.records.register("V-1", name="A Visitor", kind="visitor")
    desk.upkeep()
    assert held(desk, folder) == [{ONE, TWO, "V-1"}]
    operator_desk = request.getfixturevalue("operator_desk")
    later(days=9)
    operator_desk.upkeep()
    assert held(desk, folder) == [{ONE, TWO}] * 2


def test_an_earlier_folder_is_owed_erasures_until_it_is_forgotten(desk, folder, tmp_path):
    desk.upkeep()
    desk.backups.schedule(tmp_path)
    desk.erase(ONE)
    assert held(desk, folder) == [{TWO}]
    folder.rename(folder.with_name("destroyed"))
    assert desk.erase(TWO).backups_owed == (folder,)
    assert (desk.backups.forget_missing(), desk.backups.state().owed) == ([folder], ())


def test_a_damaged_backup_is_deleted_by_an_erasure(desk, folder, caplog):
    path = desk.backups.run_due()
    path.write_bytes(bytes(100) + path.read_bytes()[100:])
    desk.erase(ONE)
    assert (list(folder.glob("*.db*")), "was damaged" in caplog.text) == ([], True)


def test_a_full_disk_is_said_and_tried_again_and_costs_no_backup(desk, folder, later, monkeypatch, caplog):
    def full(*_):
        raise OSError(28, "No space left on device")

    desk.backups.schedule(folder, keep=1)
    first = desk.backups.run_due()
    later(days=1)
    with monkeypatch.context() as patch:
        patch.setattr(SqliteStore, "copy_to", full)
        desk.upkeep()
    desk.upkeep()
    assert ("No space left" in caplog.text, list(folder.glob("*.db"))) == (True, [first])
    later(minutes=6)
    desk.upkeep()
    assert (len(held(desk, folder)), first.exists(), desk.backups.state().failure) == (1, False, "")


def test_neither_a_second_program_nor_a_backup_opened_as_a_gallery_does_the_work(desk, folder, engines, later):
    with pins.changing(desk.gallery, "backups") as record:
        record["leased_at"] = desk.site.events()[-1]["at"]
    assert desk.backups.run_due() is None
    later(minutes=16)
    path = desk.backups.run_due()
    later(days=1)
    with Desk(replace(desk.session, path=path), engines) as copy, pytest.raises(GalleryError, match="elsewhere"):
        copy.backups.run_due()


@pytest.mark.parametrize("wrong", [{"folder": ""}, {"folder": "no such place"}, {"hours": 0}, {"keep": 0}])
def test_a_schedule_that_cannot_work_is_refused(desk, tmp_path, wrong):
    with pytest.raises(InputError):
        desk.backups.schedule(**{"folder": tmp_path} | wrong)
    assert desk.backups.state().folder is None


def test_the_commands(station, operator_desk, gallery, tmp_path, later, monkeypatch):
    def backup(*options, account="admin"):
        return station("--gallery", gallery, "--account", account, "backup", *options)

    assert [backup(*wrong)[0] for wrong in ([], ["--due"], ["--due", "--stop"], ["--status", "--keep", 2])] == [2] * 4
    assert "Wrote and checked" in backup("--schedule", tmp_path, "--every", 2)[1]
    later(hours=4)
    monkeypatch.setenv("STATION_PASSPHRASE", "an operator's words")
    status, said, _ = backup("--status", account="front desk")
    assert (status, "4 h ago" in said, "overdue" in said) == (2, True, True)
    assert backup("--schedule", gallery.parent, account="front desk")[0] == 2
    status, said, _ = backup("--due", "--json", account="front desk")
    assert (status, json.loads(said)["overdue"], len(held(operator_desk, tmp_path))) == (0, False, 2)
