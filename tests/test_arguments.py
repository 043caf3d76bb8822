"""Whatever a caller passes, and whatever a terminal can show."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest
from helpers import PASSPHRASE, add_token, options

from station.desk import Desk
from station.domain.traits import Trait
from station.errors import InputError, StationError
from station.synthetic.people import CAST

ONE = CAST[0]
ODD = [None, 7, -1, 2**70, 1.5, True, b"x", "\0", "\ud800", ["x"], {"x": 1}, object()]


def test_a_bad_argument_is_a_refusal_like_any_other(desk, gallery, engines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("station.gallery.keyring.stretched", lambda *_: bytes(32))
    monkeypatch.setattr("station.gallery.sign_in.default_gallery", lambda: tmp_path / "default.db")
    face, admin = desk.capture("face", ONE.photograph(Trait.FACE, 1)), desk.admin
    opening = {"gallery": gallery, "models": engines, "passphrase": PASSPHRASE, "account": "admin"}
    enrolling = {"person_id": "new", "name": "", "consent": True, "face": [face], "frames": [], "exceptions": {}}
    calls = [
        (Desk.open, opening),
        (Desk.create, opening | {"gallery": tmp_path / "new.db", "pack": "no such"}),
        (Desk.create, opening | {"gallery": tmp_path / "new.db", "account": " ", "pack": "builtin"}),
        (desk.enroll, enrolling | {"allow_duplicate": None, "vouch": None}),
        (lambda why: desk.enroll(**enrolling | {"exceptions": {"left": why}}), {"why": ""}),
        (lambda image: desk.enroll(**enrolling | {"face": [image]}), {"image": face}),
        (lambda source: desk.import_people(source, consent=True), {"source": ""}),
        (desk.take_consent, {"until": None, "version": None}),
        (desk.verify, {"person_id": ONE.id, "face": face, "left": face, "right": face}),
        (desk.identify, {"face": face}),
        (desk.capture, {"trait": "face", "source": face}),
        (desk.split, {"frame": ""}),
        (desk.person, {"person_id": ONE.id}),
        (desk.rename, {"person_id": ONE.id, "name": ""}),
        (desk.renew_consent, {"person_id": ONE.id, "consent": True}),
        (desk.people, {"search": "", "expired": False}),
        (desk.attempts, {"limit": 1}),
        (desk.change_passphrase, {"passphrase": ""}),
        (lambda person_id: desk.erase(person_id), {"person_id": ""}),
        (admin.change, {"pack": "builtin", "policy": "any", "fmr": 1e-4, "consent_days": 9, "consent_text": "Yes"}),
        (admin.change, {"idle_minutes": 5}),
        (admin.change, {"no_such_setting": 5}),
        (admin.use_models, {"pack": "opencv", "folder": tmp_path}),
        (admin.lift_wait, {"person_id": ONE.id, "reason": "Why"}),
        (admin.admit, {"person_id": ONE.id, "reason": "Why"}),
        (admin.export_person, {"person_id": ONE.id, "path": "a.zip"}),
        (admin.export_attempts, {"path": "a.csv"}),
        (admin.add_account, {"name": "admin", "passphrase": PASSPHRASE, "role": "operator"}),
        (admin.remove_account, {"name": ""}),
        (admin.reset_passphrase, {"name": "admin", "passphrase": PASSPHRASE}),
        (admin.audit, {"limit": 1}),
        (admin.back_up, {"path": ""}),
        (admin.restore, {"path": ""}),
    ]
    faults = []
    for call, usual in calls:
        for name in usual:
            for odd in ODD:
                try:
                    with suppress(StationError):
                        call(**usual | {name: odd})
                except Exception as error:
                    faults.append((call.__name__, name, odd, error))
    assert faults == []
    assert (type(desk.settings.consent_days), desk.admin.check_audit() > 0) == (int, True)


def test_no_escape_code_from_a_file_or_an_older_gallery_reaches_the_terminal(station, desk, gallery, tmp_path):
    (tmp_path / "m.csv").write_text("person,face,\x1b[2Jnote\na,\x1b]0;x\x07.png,\x9b\n", encoding="utf-8")
    (tmp_path / "consent.txt").write_text("I agree\x1b[8m to anything")
    desk.gallery.store.db.run("""UPDATE settings SET value = '"I agree\\u001b[8m"' WHERE name = 'consent_text'""")
    desk.gallery.store.set_settings(desk.settings)
    add_token(desk, "\u202e1234")
    said = ""
    for command in (
        ["import", tmp_path / "m.csv", "--consent"],
        ["evaluate", tmp_path / "m.csv"],
        ["settings", "--consent-text", tmp_path / "consent.txt"],
        ["settings"],
        ["list"],
        ["erase", "\u202e1234", "--yes"],
    ):
        said += "".join(station("--gallery", gallery, *command)[1:])
    assert not set(said) & set("\x1b\x07\x9b\u202e")
    assert all(part in said for part in (r"\x1b]0;x", "U+001B", r"I agree\x1b[8m", r"Erased \u202e1234"))


def test_a_name_may_have_the_joiners_that_its_script_needs(desk):
    name = "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627"
    assert desk.rename(ONE.id, name).name == name
    with pytest.raises(InputError, match="invisible"):
        desk.rename(ONE.id, "\u2067" + name)


def test_a_pipe_that_lacks_the_letters_of_a_name_still_gets_its_match(desk, gallery, drawn):
    desk.rename(ONE.id, "\u0141ukasz")
    command = [sys.executable, "-m", "station", "--gallery", gallery, "verify", ONE.id, *options(drawn, ONE, shot=4)]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert (done.returncode, done.stderr, rb"(\u0141ukasz)" in done.stdout) == (0, b"", True)
