import shutil
from datetime import timedelta

import pytest
from helpers import PASSPHRASE, add_token, flip

from station.desk import Desk
from station.errors import AccessError, DamageError, GalleryError
from station.gallery import sign_in as store
from station.gallery.backup import restore
from station.gallery.keyring import key_file
from station.gallery.sqlite.database import Database
from station.support import clock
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


@pytest.fixture
def tightened(desk, backup):
    """Since the backup: an erasure, a shortened consent, and a stricter rule."""
    desk.admin.change(policy="any")
    desk.admin.back_up(lax := backup.with_name("lax.db"))
    desk.erase(ONE.id)
    desk.renew_consent(TWO.id, desk.take_consent(clock.today() + timedelta(3)))
    desk.admin.change(policy="every", fmr=1e-6)
    desk.close()
    return lax


def state(gallery):
    with Desk.open(gallery, passphrase=PASSPHRASE) as desk:
        assert desk.admin.check_audit()
        return {one.id: one.consent.until for one in desk.people()}, desk.settings.policy, desk.settings.fmr


@pytest.mark.parametrize("mishap", ["deleted", "overwritten by hand", "begun anew and lost again"])
def test_a_restore_undoes_no_shortened_consent_and_no_stricter_rule(tightened, gallery, mishap):
    before = state(gallery)
    gallery.unlink()
    if mishap == "begun anew and lost again":
        Desk.create(gallery, passphrase=PASSPHRASE, pack="builtin").close()
        gallery.unlink()
    if mishap == "overwritten by hand":
        shutil.copy(tightened, gallery)
    else:
        assert "policy is every" in str(restore(gallery, tightened, None, PASSPHRASE))
    assert state(gallery) == before


def test_the_erased_stay_erased_when_a_lost_gallery_is_begun_anew(tightened, gallery, station):
    people = state(gallery)[0]
    gallery.unlink()
    assert "station restore" in station("--gallery", gallery, "list")[2]
    assert station("--gallery", gallery, "init", "--pack", "builtin")[0] == 0
    said = station("--gallery", gallery, "restore", tightened, "--yes")[1]
    assert ("Left erased: 1" in said, "settings and accounts were not taken" in said) == (True, True)
    assert state(gallery)[0] == people


@pytest.mark.parametrize("key_file_is", ["damaged", "gone"])
def test_with_both_files_damaged_a_restore_works_and_says_what_it_undoes(tightened, gallery, recovery_key, key_file_is):
    flip(key_file(gallery), 100) if key_file_is == "damaged" else key_file(gallery).unlink()
    with pytest.raises(DamageError, match="station recover"):
        restore(gallery, tightened, None, PASSPHRASE)
    flip(gallery, 50)
    with pytest.raises(AccessError, match="station restore"):
        store.recover(gallery, recovery_key, None, PASSPHRASE)
    said = str(restore(gallery, tightened, None, PASSPHRASE))
    assert ("erasures, shortened consents, bars and stricter settings" in said, "policy is any" in said) == (True, True)
    assert len(state(gallery)[0]) == 2


def test_a_backup_is_never_there_without_its_keys(desk, tmp_path, monkeypatch):
    check, seen = Database.check, []
    monkeypatch.setattr(Database, "check", lambda db: seen.append(sorted(tmp_path.glob("b.db*"))) or check(db))
    (tmp_path / "b.db.part").write_text("What a killed backup left")
    desk.admin.back_up(tmp_path / "b.db")
    assert [[path.name for path in each] for each in seen] == [["b.db.keys", "b.db.part"]]
    assert [path.name for path in sorted(tmp_path.glob("b.db*"))] == ["b.db", "b.db.keys"]


def test_a_backup_restores_on_a_new_machine(backup, tmp_path):
    with pytest.raises(AccessError):
        restore(tmp_path / "new" / "g.db", backup, None, "wrong words")
    restored = restore(tmp_path / "new" / "g.db", backup, None, PASSPHRASE)
    assert (restored.people, "since the backup are undone" in str(restored)) == (2, True)
    with Desk.open(tmp_path / "new" / "g.db", passphrase=PASSPHRASE) as desk:
        assert len(desk.people()) == 2


def test_a_backup_merges_into_another_gallery_and_takes_nobodys_id(backup, tmp_path, engines):
    with Desk.create(tmp_path / "other.db", engines, passphrase="other words to sign in", pack="builtin") as other:
        add_token(other, ONE.id, "Somebody else")
        restored = restore(tmp_path / "other.db", backup, None, "other words to sign in", PASSPHRASE)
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
