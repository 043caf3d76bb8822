"""Kills, a full disk, and several programs at once."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import PASSPHRASE, add_token, shots

from station.desk import Desk
from station.errors import StationError
from station.synthetic.people import CAST

pytestmark = pytest.mark.skipif(os.name != "posix", reason="These need fork and limits on file size")
ONE, TWO, NEW = CAST[:3]


def test_200_kills_lose_no_confirmed_write_and_leave_no_half_person(gallery):
    one_thread = os.environ | {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}
    script = Path(__file__).with_name("kill_rounds.py")
    done = subprocess.run([sys.executable, script, gallery, "200"], env=one_thread, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    tally = json.loads(done.stdout)
    assert sum(tally["killed in"].values()) == 200
    assert tally["killed in"].keys() == {
        "enroll",
        "erase",
        "re-encode",
        "restore",
        "rebuild",
        "passphrase",
        "account",
        "back up",
    }
    assert tally["confirmed"] > 0
    assert tally["journals left"] > 0


@pytest.fixture
def disk_holds():
    """Writing past so many bytes of any file then fails, as on a full disk."""
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, (size or usual[0], usual[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize("room", ["none", "no growth"])
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(desk, gallery, tmp_path, disk_holds, room):
    people, entries = desk.people(), desk.admin.check_audit()
    acts = [lambda: desk.enroll(NEW.id, consent=True, **shots(NEW))]
    if room == "none":
        acts += [
            lambda: desk.erase(ONE.id),
            lambda: desk.verify(ONE.id, **ONE.visit(9)),
            lambda: desk.admin.back_up(tmp_path / "backup.db"),
            lambda: desk.change_passphrase("different words"),
        ]
    disk_holds(100 if room == "none" else gallery.stat().st_size)
    for act in acts:
        with pytest.raises(StationError, match="free space"):
            act()
    disk_holds(None)

    assert (desk.people(), desk.admin.check_audit(), desk.gallery.keyring.erased) == (people, entries, [])
    assert [path.name for path in sorted(tmp_path.rglob("*.*"))] == ["gallery.db", "gallery.db.keys"]
    desk.gallery.store.db.check()
    assert desk.enroll(NEW.id, consent=True, **shots(NEW)).id == NEW.id


@pytest.mark.parametrize("change", ["passphrase", "administrator", "erasure"])
def test_a_disk_that_fills_at_the_commit_leaves_the_key_file_as_it_was(desk, gallery, disk_holds, change):
    add_token(desk, "small")
    before = desk.people(), desk.admin.accounts(), desk.admin.check_audit()
    # Room for the journal and a key file, but not for the gallery's later pages.
    disk_holds(160_000)
    with pytest.raises(StationError, match="free space"):
        {
            "passphrase": lambda: desk.change_passphrase("different words"),
            "administrator": lambda: desk.admin.add_account("second", "different words", "administrator"),
            "erasure": lambda: desk.erase("small"),
        }[change]()
    disk_holds(None)
    with Desk.open(gallery, passphrase=PASSPHRASE) as reopened:
        for each in (desk, reopened):
            assert (each.people(), each.admin.accounts(), each.admin.check_audit()) == before
