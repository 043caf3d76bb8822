"""Galleries that earlier releases wrote."""

from datetime import UTC, datetime

import pytest
from helpers import PASSPHRASE, copied, shots

from station.desk import Desk
from station.domain.traits import Trait
from station.errors import WaitError
from station.gallery.backup import restore
from station.gallery.sqlite.schema import FORMAT_VERSION
from station.support import clock
from station.synthetic.people import CAST

ONE, TWO, NEW = CAST[:3]


@pytest.fixture
def stored(tmp_path, request):
    return lambda name: copied(request.path.parent / "galleries" / f"{name}.sqlite", tmp_path / "stored" / "g.db")


@pytest.mark.parametrize("number", range(1, FORMAT_VERSION + 1))
def test_a_gallery_of_each_format_opens_whole(stored, engines, number):
    with Desk.open(stored(f"format-{number}"), engines, passphrase=PASSPHRASE) as desk:
        (person,) = desk.people()
        assert (person.id, person.name, person.samples) == (ONE.id, ONE.name, dict.fromkeys(Trait, 1))
        assert [attempt["decision"] for attempt in desk.attempts()] == ["match"]
        assert ([one.name for one in desk.admin.accounts()], desk.admin.check_audit()) == (["admin", "front desk"], 9)
        desk.renew_consent(ONE.id, True)
        assert desk.verify(ONE.id, **ONE.visit(9)).matched
        assert not desk.verify(ONE.id, **TWO.visit(9)).matched
        desk.gallery.store.db.check()


def test_what_format_1_allowed_is_kept_and_the_new_rules_apply(stored, engines, monkeypatch):
    """It was written at noon, with a short passphrase, a shortened consent, a wait of a minute and a reversed id."""
    monkeypatch.setattr(clock, "now", lambda: datetime(2027, 1, 4, 12, 0, 20, tzinfo=UTC))
    with Desk.open(stored("format-1-lenient"), engines, account="front desk", passphrase="password") as operators:
        assert operators.identify(left=ONE.photograph(Trait.LEFT, 9)).person == ONE.id
    with Desk.open(operators.gallery.path, engines, passphrase="password") as desk:
        people = desk.people()
        assert [(one.id, one.consent.fixed) for one in people] == [(ONE.id, True), (TWO.id, False), ("\u202e12", False)]
        assert desk.enroll(ONE.id, consent=True, **shots(ONE, "left")).consent.until == "2027-02-01"
        with pytest.raises(WaitError, match="Wait 40 seconds"):
            desk.verify(TWO.id, left=TWO.photograph(Trait.LEFT, 9))
        assert desk.verify("\u202e12", left=NEW.photograph(Trait.LEFT, 9)).matched
        desk.erase("\u202e12")
        assert (desk.settings.policy, len(desk.gallery.people.erased()), desk.admin.check_audit() > 0) == (
            "eye",
            2,
            True,
        )


def test_a_backup_of_an_older_format_is_restored_and_stays_as_it_is(stored, tmp_path, engines):
    backup, merged, rebuilt = stored("format-1"), tmp_path / "merged.db", tmp_path / "rebuilt.db"
    before = backup.read_bytes()
    Desk.create(merged, engines, passphrase=PASSPHRASE, pack="builtin").close()
    for gallery in (merged, rebuilt):
        assert restore(gallery, backup, None, PASSPHRASE).people == 1
        with Desk.open(gallery, engines, passphrase=PASSPHRASE) as desk:
            desk.renew_consent(ONE.id, True)
            assert desk.verify(ONE.id, **ONE.visit(9)).matched
    assert (backup.read_bytes(), list(tmp_path.rglob("*.part"))) == (before, [])
