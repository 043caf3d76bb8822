import sqlite3
import sys
from contextlib import closing

import pytest

from station.desk import Desk
from station.errors import GalleryError, InputError
from station.gallery.records import StoredSample, clean_id
from station.gallery.schema import FORMAT_VERSION
from station.gallery.store import Gallery
from station.synthetic.people import CAST
from station.traits import Trait


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_a_new_gallery_is_private_and_versioned(tmp_path):
    path = tmp_path / "new" / "gallery.db"
    Desk.create(path, pack="builtin").close()
    assert path.stat().st_mode & 0o777 == 0o600
    assert sql(path, "PRAGMA user_version") == [(FORMAT_VERSION,)]


def test_erasure_leaves_nothing_of_the_person_in_the_file(desk, gallery):
    person = CAST[0]
    desk.verify(person.id, **person.visit(9))
    traces = [person.id.encode(), person.name.encode()]
    traces += [sample.crop[200:232] for sample in desk.gallery.samples(person.id)]
    traces += [data[-65:-33] for data in desk.gallery.templates(desk.matcher.digest)[person.id].values()]
    assert all(trace in gallery.read_bytes() for trace in traces)

    desk.erase(person.id)
    assert not any(trace in gallery.read_bytes() for trace in traces)
    assert list(gallery.parent.iterdir()) == [gallery]
    assert [left.id for left in desk.people()] == [CAST[1].id]
    assert desk.attempts() == []


def test_a_failure_half_way_through_a_write_leaves_no_half_person(desk, monkeypatch):
    def full_disk(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(desk.gallery, "replace_templates", full_disk)
    with pytest.raises(GalleryError, match="disk is full"):
        desk.enroll("new", consent=True, face=[CAST[2].photograph(Trait.FACE, 1)])
    assert sql(desk.gallery.path, "SELECT count(*) FROM people") == [(2,)]


def test_foreign_keys_are_enforced(desk):
    with pytest.raises(GalleryError, match="FOREIGN KEY"):
        desk.gallery.replace_templates("nobody", "model", {(Trait.FACE,): b""})


@pytest.mark.parametrize("kind", ["newer release", "another program", "not a database"])
def test_a_file_that_is_not_ours_is_refused_untouched(gallery, kind):
    if kind == "newer release":
        sql(gallery, f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    elif kind == "another program":
        gallery.unlink()
        sql(gallery, "CREATE TABLE recipes (name)")
    else:
        gallery.write_text("person,face\n" * 100)
    before = gallery.read_bytes()
    with pytest.raises(GalleryError, match=kind):
        Desk.open(gallery)
    with pytest.raises(GalleryError, match="exists already"):
        Desk.create(gallery, pack="builtin")
    assert gallery.read_bytes() == before


@pytest.mark.parametrize("text", ["007", "<b>x</b>", "=1+1", "%", "O'Brien; --", "김하늘", "1e3"])
def test_ids_and_names_stay_text(gallery, text):
    with closing(Gallery(gallery)) as store:
        store.add(text, text, "agreed", [StoredSample(Trait.FACE, b"crop")])
        assert (store.person(text).id, store.person(text).name) == (text, text)
        store.erase(text)
        assert len(store.people()) == 2


def test_ids_that_look_alike_are_alike():
    assert clean_id(" Rene\u0301\u00a01 ") == "Ren\u00e9 1"
    with pytest.raises(InputError):
        clean_id("x" * 65)
