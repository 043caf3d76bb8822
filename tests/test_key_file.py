"""A change of the key file takes effect with its audit entry, or not at all."""

import os
import sys
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
from helpers import PASSPHRASE

from station.desk import Desk
from station.errors import AccessError, GalleryError
from station.gallery import sign_in as store
from station.gallery.sqlite import key_changes
from station.gallery.sqlite.database import Database
from station.support.files import private_file
from station.synthetic.people import CAST

WORDS = "some different words"
CHANGES = {
    "change passphrase": lambda desk, _: desk.change_passphrase(WORDS),
    "add account": lambda desk, _: desk.admin.add_account("second", WORDS, "administrator"),
    "erase": lambda desk, _: desk.erase(CAST[0].id),
    "use recovery key": lambda desk, key: store.recover(desk.gallery.path, key, None, WORDS),
}


def outcome(gallery):
    """Whether any of the changes has taken effect, and the last audit entry."""
    for account, passphrase in (("second", WORDS), ("admin", WORDS), ("admin", PASSPHRASE)):
        with suppress(AccessError), Desk.open(gallery, account=account, passphrase=passphrase) as desk:
            actions = (entry["action"] for entry in desk.admin.audit() if entry["action"] != "sign in")
            return passphrase == WORDS or len(desk.people()) < 2, next(actions)
    raise AssertionError("No passphrase opens the gallery")


@pytest.mark.parametrize("action", CHANGES)
def test_a_change_that_a_long_reader_holds_up_has_no_effect(session, recovery_key, monkeypatch, action):
    monkeypatch.setattr("station.gallery.sqlite.database.LOCK_SECONDS", 0.05)
    before = outcome(session.path)
    with Desk(session) as desk, closing(Database(session.path, session.secrets)) as reader:
        with reader.transaction(write=False), pytest.raises(GalleryError, match="busy"):
            reader.run("SELECT * FROM people")
            CHANGES[action](desk, recovery_key)
        assert len(list(session.path.parent.iterdir())) == 2
    assert outcome(session.path) == before


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("action", CHANGES)
def test_a_change_that_is_cut_short_is_decided_by_its_commit(
    desk, gallery, recovery_key, monkeypatch, action, committed
):
    before, stage = outcome(gallery), key_changes.stage

    def stage_and_die(*given):
        stage(*given)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr("station.gallery.sqlite.key_changes.tidy", lambda _: None)
        patch.setattr(key_changes, "stage", stage if committed else stage_and_die)
        CHANGES[action](desk, recovery_key)
    assert len(list(gallery.parent.iterdir())) == 3
    assert outcome(gallery) == ((True, action) if committed else before)
    assert len(list(gallery.parent.iterdir())) == 2


@pytest.mark.skipif(os.name != "posix", reason="Windows syncs no folder")
def test_on_macos_a_write_goes_past_the_drives_cache(desk, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda _, what: asked.append(what)))
    with private_file(tmp_path / "a.keys") as file:
        file.write(b"keys")
    assert (asked, desk.gallery.store.db.value("PRAGMA fullfsync")) == ([51, 51], 1)
