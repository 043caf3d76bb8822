import shutil

import pytest
from helpers import PASSPHRASE, add_token, flip

from station.desk import Desk
from station.errors import AccessError, DamageError, GalleryError
from station.gallery.backup import restore
from station.gallery.database import Database
from station.gallery.keyring import key_file
from station.synthetic.people import CAST

ONE, TWO = CAST[:2]


@pytest.fixture
def backup(desk, tmp_path):
    assert desk.admin.back_up(tmp_path / "backup.db") == 2
    return tmp_path / "backup.db"


def test_restoring_undoes_edits_keeps_newcomers_and_leaves_the_erased_erased(desk, backup, session, engines):
    desk.rename(TWO.id, "A slip")
    desk.erase(ONE.id)
    add_token(desk, "newcomer")
    with Desk(session) as elsewhere:
        restored = elsewhere.admin.restore(backup)

    assert (restored.people, restored.erased, restored.kept) == (1, 1, 1)
    assert [(one.id, one.name) for one in desk.people()] == [(TWO.id, TWO.name), ("newcomer", "")]
    assert desk.verify(TWO.id, **TWO.visit(9)).matched
    assert desk.admin.check_audit()


@pytest.mark.parametrize("mishap", ["deleted", "first page damaged", "last page damaged", "overwritten by hand"])
def test_a_lost_gallery_comes_back_without_the_erased_or_removed_accounts(desk, gallery, tmp_path, engines, mishap):
    desk.admin.add_account("leaver", PASSPHRASE)
    desk.admin.back_up(backup := tmp_path / "backup.db")
    desk.erase(ONE.id)
    desk.admin.remove_account("leaver")
    desk.close()
    if mishap == "overwritten by hand":
        shutil.copy(backup, gallery)
    else:
        gallery.unlink() if mishap == "deleted" else flip(gallery, 50 if "first" in mishap else -200)
        restored = restore(gallery, backup, None, PASSPHRASE)
        assert (restored.people, restored.erased, bool(restored.set_aside)) == (1, 1, mishap != "deleted")

    with Desk.open(gallery, engines, passphrase=PASSPHRASE) as opened:
        assert ([one.id for one in opened.people()], len(opened.admin.accounts())) == ([TWO.id], 1)
        assert opened.identify(**TWO.visit(9)).person == TWO.id
        assert opened.admin.check_audit()


def test_a_backup_restores_on_a_new_machine(backup, tmp_path):
    with pytest.raises(AccessError):
        restore(tmp_path / "new" / "g.db", backup, None, "wrong words")
    assert restore(tmp_path / "new" / "g.db", backup, None, PASSPHRASE).people == 2
    with Desk.open(tmp_path / "new" / "g.db", passphrase=PASSPHRASE) as desk:
        assert len(desk.people()) == 2


def test_a_backup_merges_into_another_gallery_and_takes_nobodys_id(backup, tmp_path, engines):
    with Desk.create(tmp_path / "other.db", engines, passphrase="other words", pack="builtin") as other:
        add_token(other, ONE.id, "Somebody else")
        restored = restore(tmp_path / "other.db", backup, None, "other words", PASSPHRASE)
        assert (restored.people, restored.clashes) == (1, (ONE.id,))
        assert [one.name for one in other.people()] == ["Somebody else", TWO.name]
        assert other.verify(TWO.id, **TWO.visit(9)).matched


def test_a_damaged_backup_changes_nothing(backup, gallery):
    flip(backup, -200)
    before = gallery.read_bytes()
    with pytest.raises(DamageError, match=r"backup .* is damaged"):
        restore(gallery, backup, None, PASSPHRASE)
    assert gallery.read_bytes() == before


def test_a_backup_that_does_not_read_back_is_not_left_behind(desk, tmp_path, monkeypatch):
    check = Database.check
    monkeypatch.setattr(Database, "check", lambda db: flip(db.path, -200) or check(db))
    with pytest.raises(DamageError):
        desk.admin.back_up(tmp_path / "backup.db")
    assert not list(tmp_path.glob("backup*"))


def test_a_backup_never_replaces_a_file(desk, backup, gallery):
    for taken in (backup, gallery, key_file(gallery)):
        with pytest.raises(GalleryError, match="exists already"):
            desk.admin.back_up(taken)
    assert backup.exists()
    assert len(desk.people()) == 2
