"""Encryption, erasure, and files that are not as they should be."""

import csv
import json
import logging
import random
import re
import sys
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import PASSPHRASE, SEEDED, add_token, copied, decrypted, flip, shots
from hypothesis import given, settings
from hypothesis import strategies as st

from station.desk import Desk
from station.domain.listings import AttemptFilter
from station.domain.names import clean_id
from station.domain.traits import Trait
from station.errors import AccessError, DamageError, GalleryError, InputError
from station.gallery import keyring
from station.gallery.keyring import key_file
from station.gallery.sqlite.schema import FORMAT_VERSION
from station.synthetic.people import CAST

ONE, TWO, NEW = CAST[:3]
AWKWARD = ["007", "<b>x</b>", "=1+1", "%", "_", "O'Brien; --", "김하늘", "{id}"]


def traces(desk, person):
    """The id, the name, a piece of each crop and a piece of each template."""
    people, found = desk.gallery.people, desk.person(person.id)
    pieces = [sample.crop[200:232] for sample in people.samples(found.key)]
    pieces += [data[-65:-33] for data in people.templates(found.key, found.model).values()]
    return [found.id.encode(), found.name.encode(), *pieces]


def test_no_file_that_the_station_writes_holds_anything_readable(tmp_path, engines, monkeypatch, caplog):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    caplog.set_level(logging.DEBUG, "station")
    with Desk.create(
        tmp_path / "new" / "g.db", engines, passphrase=PASSPHRASE, account="supervisor", pack="builtin"
    ) as desk:
        desk.enroll(ONE.id, name=ONE.name, consent=True, **shots(ONE))
        desk.verify(ONE.id, **ONE.visit(9))
        desk.admin.admit(ONE.id, "Known to the porter")
        desk.admin.back_up(tmp_path / "backup.db")
        desk.admin.restore(tmp_path / "backup.db")
        secret = [*traces(desk, ONE), b"porter", b"supervisor", PASSPHRASE.encode(), desk.recovery_key.encode()]
        with desk.gallery.transaction():
            desk.rename(ONE.id, "Another name")
            files = {path.name: path for path in tmp_path.rglob("*") if path.is_file()}
            written = b"".join(path.read_bytes() for path in files.values()) + caplog.text.encode()
            assert sys.platform == "win32" or {path.stat().st_mode & 0o777 for path in files.values()} == {0o600}

    assert sorted(files) == ["backup.db", "backup.db.keys", "g.db", "g.db-journal", "g.db.keys"]
    assert not [trace for trace in secret if trace in written or trace.hex().encode() in written]


def test_erasure_leaves_nothing_of_the_person_in_the_decrypted_pages(desk, session, gallery):
    desk.verify(ONE.id, **ONE.visit(9))
    desk.identify(**ONE.visit(9))
    desk.admin.admit(ONE.id, "Known to the porter")
    key, db = desk.person(ONE.id).key, desk.gallery.store.db
    held = [ONE.id.encode(), ONE.name.encode(), b"porter", db.value("SELECT secret FROM people WHERE key = ?", key)]
    held += [
        db.value(f"SELECT substr({column}, 1, 24) FROM {table} WHERE person = ?", key)
        for table, column in (("samples", "crop"), ("templates", "data"))
    ]
    plain = traces(desk, ONE)
    assert all(trace in decrypted(session) for trace in held)

    desk.erase(ONE.id)
    pages = decrypted(session)
    assert not [trace for trace in held + plain if trace in pages]
    assert sorted(gallery.parent.iterdir()) == [gallery, key_file(gallery)]
    assert ([left.id for left in desk.people()], desk.attempts()) == ([TWO.id], [])
    assert [group.count for group in desk._models.index()._groups.values()] == [1]
    assert desk.admin.check_audit() == len(entries := desk.admin.audit())
    assert (entries[0]["action"], entries[0]["person"]) == ("erase", "(erased)")


def test_erasure_also_clears_the_copies_that_rebalanced_pages_leave(desk, session):
    """With `secure_delete` alone, a few in a thousand stay."""
    chance = random.Random(1)
    ids = [f"id-{number}-" for number in chance.sample(range(10**6), 3000)]
    with desk.gallery.transaction():
        for person_id in ids:
            add_token(desk, person_id, f"name {person_id}" + "x" * chance.randrange(100))
    desk.erase(*ids[:2000])
    assert set(re.findall(rb"id-\d+-", decrypted(session))) >= {one.encode() for one in ids[2000:]}
    assert not set(re.findall(rb"id-\d+-", decrypted(session))) & {one.encode() for one in ids[:2000]}


def test_a_wrong_passphrase_is_refused_quietly(gallery, capfd):
    with pytest.raises(AccessError, match="passphrase is wrong"):
        Desk.open(gallery, passphrase=PASSPHRASE + "!")
    assert capfd.readouterr() == ("", "")


@settings(SEEDED, max_examples=40)
@given(place=st.floats(0, 1, exclude_max=True), in_keys=st.booleans())
def test_any_changed_byte_is_found(session, tmp_path, capfd, place, in_keys):
    copy = copied(session.path, tmp_path / "copy.db")
    changed = key_file(copy) if in_keys else copy
    flip(changed, int(place * changed.stat().st_size))
    with pytest.raises(DamageError), Desk(replace(session, path=copy)) as desk:
        desk.gallery.store.db.check()
    assert capfd.readouterr() == ("", "")


def test_a_changed_template_is_never_compared(desk, session, gallery, engines):
    key = desk.person(ONE.id).key
    box = desk.gallery.store.db.value("SELECT data FROM templates WHERE person = ? AND traits = 'face+left+right'", key)
    page = (decrypted(session).index(box[:32]) + 16) // (8192 - 80)
    flip(gallery, page * 8192 + 100)
    with Desk(session, engines) as fresh, pytest.raises(DamageError):
        fresh.verify(ONE.id, **ONE.visit(9))


@pytest.mark.parametrize("part", ["gallery", "key file"])
def test_a_gallery_from_a_newer_release_is_refused_untouched(desk, gallery, part, monkeypatch):
    if part == "gallery":
        desk.gallery.store.db.run(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    else:
        with monkeypatch.context() as patch, desk.gallery.changing_keyring():
            patch.setattr(keyring, "FORMAT", keyring.FORMAT + 1)
    before = gallery.read_bytes(), key_file(gallery).read_bytes()
    with pytest.raises(GalleryError, match="newer release"):
        Desk.open(gallery, passphrase=PASSPHRASE)
    assert (gallery.read_bytes(), key_file(gallery).read_bytes()) == before


def test_a_file_that_is_no_gallery_is_refused_untouched(tmp_path):
    (other := tmp_path / "notes.db").write_text("person,face\n" * 100)
    with pytest.raises(GalleryError, match="not a gallery"):
        Desk.open(other, passphrase=PASSPHRASE)
    with pytest.raises(GalleryError, match="exists already"):
        Desk.create(other, passphrase=PASSPHRASE, pack="builtin")
    assert (list(tmp_path.iterdir()), other.read_text()) == ([other], "person,face\n" * 100)


def test_a_new_gallery_keeps_the_key_file_of_one_that_was_moved(gallery):
    keys = key_file(gallery).read_bytes()
    gallery.rename(gallery.with_name("moved.db"))
    Desk.create(gallery, passphrase=PASSPHRASE, pack="builtin").close()
    assert [path.read_bytes() for path in gallery.parent.glob("*.old-*")] == [keys]


def test_foreign_keys_are_enforced_also_after_an_erasure(desk):
    desk.erase(ONE.id)
    with pytest.raises(GalleryError, match="FOREIGN KEY"):
        desk.gallery.store.db.insert("templates", {"traits": "face", "person": 5, "data": b""})


def test_ids_and_names_stay_text_in_searches_and_exports(desk, tmp_path):
    for text in AWKWARD:
        add_token(desk, text, text)
        desk.admin.admit(text, text)
    for text in AWKWARD:
        assert [(one.id, one.name) for one in desk.people(text.upper())] == [(text, text)]
        assert [one["name"] for one in desk.attempts(wanted=AttemptFilter(text))] == [text]
    desk.admin.export_attempts(tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == [text.replace("=", "'=") for text in AWKWARD]
    desk.erase(*AWKWARD)
    assert len(desk.people()) == 2


def test_ids_that_look_alike_are_alike():
    assert clean_id(" Rene\u0301\u00a01 ") == "Ren\u00e9 1"
    with pytest.raises(InputError):
        clean_id("x" * 65)


def test_an_export_holds_all_of_one_person_and_nothing_of_another(desk, tmp_path):
    for person in (ONE, TWO):
        desk.verify(person.id, **person.visit(9))
    desk.admin.export_person(ONE.id, tmp_path / "one.zip")
    with zipfile.ZipFile(tmp_path / "one.zip") as archive:
        record, names = json.loads(archive.read("person.json")), archive.namelist()

    assert (record["name"], record["consent_text"]) == (ONE.name, desk.settings.consent_text)
    assert [len(record["attempts"]), *(sum(name.endswith(end) for name in names) for end in (".png", ".bin"))] == [
        1,
        9,
        8,
    ]
    assert TWO.id.encode() not in (tmp_path / "one.zip").read_bytes()
    assert sys.platform == "win32" or (tmp_path / "one.zip").stat().st_mode & 0o777 == 0o600


STEPS = st.tuples(
    st.sampled_from(["add", "add", "rename", "erase", "back up", "restore"]), st.sampled_from(AWKWARD[:3])
)


@settings(SEEDED, max_examples=25)
@given(steps=st.lists(STEPS, min_size=5, max_size=14))
def test_any_sequence_of_operations_agrees_with_a_plain_model(session, tmp_path, steps):
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    with Desk(replace(session, path=copied(session.path, folder / "g.db"))) as desk:
        model, backup = {one.id: (one.key, one.name) for one in desk.people()}, None
        for number, (step, person_id) in enumerate(steps):
            if step == "add" and person_id not in model:
                model[person_id] = add_token(desk, person_id), ""
            elif step == "back up":
                backup = folder / f"{number}.db", dict(model)
                desk.admin.back_up(backup[0])
            elif step == "restore" and backup:
                desk.admin.restore(backup[0])
                model |= {one: then for one, then in backup[1].items() if model.get(one, [0])[0] == then[0]}
            elif step == "rename":
                with suppress(InputError):
                    model[person_id] = desk.rename(person_id, str(number)).key, str(number)
            elif step == "erase":
                with suppress(InputError):
                    desk.erase(person_id)
                    del model[person_id]
            assert {one.id: (one.key, one.name) for one in desk.people()} == model
        assert all(len(desk.gallery.people.samples(one.key)) == sum(one.samples.values()) for one in desk.people())
        assert all(Trait.FACE in one.traits for one in desk.people())
        desk.gallery.store.db.check()
        assert desk.admin.check_audit()
