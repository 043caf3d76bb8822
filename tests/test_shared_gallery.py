"""A gallery on a server: moving there and back, what the server may not do, and when it is away."""

import json
import re
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from helpers import PASSPHRASE, add_token, copied

from station.desk import Desk, Entrance, entrance
from station.domain.listings import AttemptFilter, Excerpt
from station.domain.sharing import SERVER_AWAY
from station.domain.traits import Trait
from station.errors import AccessError, DamageError, GalleryError, InputError
from station.gallery import sign_in
from station.gallery.gallery import Gallery
from station.gallery.postgres import connection, mirror, shelves
from station.gallery.postgres.address import ServerAddress, with_safe_defaults
from station.gallery.postgres.ledger import Ledger
from station.gallery.sqlite.database import MemoryDatabase
from station.support import clock
from station.synthetic.people import CAST

pytest_plugins = ["cluster"]
ONE, TWO = CAST[:2]


@pytest.fixture(scope="module")
def visits(engines):
    """Samples of a later visit by each of the two people, encoded once."""
    capture = engines["builtin"].capture
    return {one: {str(trait): capture(trait, one.photograph(trait, 9)) for trait in Trait} for one in (ONE, TWO)}


@pytest.fixture
def shared(desk, url):
    """The administrator's sign-in to the gallery of two people, which has moved to a server."""
    entrance.move(desk.gallery, url)
    return replace(desk.session, path=ServerAddress(url))


@pytest.fixture
def north(shared, engines):
    with Desk(replace(shared, desk="North"), engines) as desk:
        yield desk


@pytest.fixture
def south(shared, engines):
    with Desk(replace(shared, desk="South"), engines) as desk:
        yield desk


def everything(desk):
    people = desk.people()
    held = [(desk.gallery.people.samples(one.key), desk.gallery.people.templates(one.key, one.model)) for one in people]
    return people, held, desk.attempts(), desk.settings, desk.admin.accounts(), desk.gallery.keyring


def test_every_table_of_the_format_has_a_shelf():
    with closing(MemoryDatabase()) as db:
        tables = {name for (name,) in db.run("SELECT name FROM sqlite_schema WHERE type = 'table'")}
    assert {name for name in tables if name[0] != "_"} == {shelf.table for shelf in shelves.SHELVES}


def test_a_gallery_moves_whole_and_a_backup_is_the_way_back(desk, url, engines, gallery, visits, tmp_path):
    desk.admin.add_account("porter", "an operator's words")
    desk.verify(ONE.id, **visits[TWO])
    desk.records.bar(TWO.id, "Lost their badge")
    desk.erase(desk.records.register("gone").id)
    before, log, place = everything(desk), desk.admin.audit(), desk.gallery.place
    assert entrance.move(desk.gallery, url) == 2
    for use in (desk.people, lambda: desk.gallery.record("late"), lambda: Desk(desk.session, engines)):
        with pytest.raises(GalleryError, match=re.escape(f"has moved to {url}")):
            use()
    with Desk(replace(desk.session, path=copied(gallery, tmp_path / "copy.db")), engines) as copy:
        assert copy.count_people() == 2
    with Desk.open(url, engines, passphrase=PASSPHRASE) as moved:
        assert (everything(moved), moved.gallery.desk, moved.gallery.place) == (before, "Front desk", place)
        assert [entry["action"] for entry in moved.admin.audit() if entry not in log] == ["move"]
        assert (moved.gallery.was_erased("gone"), moved.gallery.store.attempts.failures(before[0][0].key).count) == (
            True,
            1,
        )
        assert moved.identify(**visits[ONE]).person == ONE.id
        assert moved.admin.back_up(tmp_path / "back.db") == 2
        after = everything(moved)
        with pytest.raises(InputError, match="on a server already"):
            entrance.move(moved.gallery, url)
    with Desk.open(tmp_path / "back.db", engines, passphrase=PASSPHRASE) as back:
        assert (everything(back), back.admin.check_audit() > len(log), back.gallery.place != place) == (
            after,
            True,
            True,
        )
        with pytest.raises(GalleryError, match="holds a gallery already"):
            entrance.move(back.gallery, url)


def test_a_move_that_fails_its_check_changes_nothing(desk, operator_desk, url, monkeypatch):
    with pytest.raises(AccessError, match="Only an administrator"):
        entrance.move(operator_desk.gallery, url)
    stage, log = Ledger.stage, desk.admin.audit()
    monkeypatch.setattr(Ledger, "stage", lambda self, *what: what[0] is shelves.SAMPLES or stage(self, *what))
    with pytest.raises(GalleryError, match="differs from the gallery"):
        entrance.move(desk.gallery, url)
    assert (Entrance(url).exists, desk.admin.audit()) == (False, log)


def test_computers_never_come_by_one_desk_name_unasked(desk, url, gallery, tmp_path, monkeypatch):
    monkeypatch.setattr(sign_in, "default_gallery", lambda: gallery)
    entrance.move(desk.gallery, url)
    names = [Entrance().desk]
    assert str(Entrance().path) == url
    assert Entrance.leave_server().path == gallery
    for computer in ("a", "b", "a"):
        monkeypatch.setattr("station.capture.preferences.default_file", lambda one=computer: tmp_path / one)
        names.append(Entrance(url).desk)
    assert (names[0], len(set(names)), names[1], Entrance(gallery).desk) == ("Front desk", 3, names[3], "Front desk")


def test_what_one_desk_does_holds_at_once_at_another_without_any_notification(north, south, visits, monkeypatch):
    monkeypatch.setattr(connection.Connection, "has_news", lambda _: False)
    assert [south.identify(**visits[one]).person for one in (ONE, TWO)] == [ONE.id, TWO.id]
    assert ([one.passage.desk for one in north.site.roll_call()], len(south.admin.audit(search="match"))) == (
        ["South"] * 2,
        2,
    )
    sketches = dict(south._models.index()._groups)
    north.records.bar(ONE.id, "Lost their badge")
    assert south.verify(ONE.id, **visits[ONE]).decision == "barred"
    north.erase(ONE.id)
    assert south.identify(**visits[ONE]).decision == "no match"
    assert [(group is sketches[traits], group.count) for traits, group in south._models.index()._groups.items()] == [
        (True, 1)
    ]
    for desk in (north, south):
        db = desk.gallery.store.db
        kept = repr([db.run(f"SELECT * FROM {shelf.table}") for shelf in shelves.SHELVES])
        assert [text in kept for text in (TWO.id, ONE.id, ONE.name, "their badge")] == [True, False, False, False]
    north.admin.change(fmr=1e-6)
    assert south.status().settings.fmr == 1e-6


def test_a_notification_brings_the_news_to_a_reader_that_does_not_ask(north, south, monkeypatch):
    monkeypatch.setattr(mirror, "FRESH_SECONDS", 10**6)
    north.gallery.store.pin("name", "news")
    waiting = threading.Event()
    assert any(south.gallery.store.pinned("name") or waiting.wait(0.01) for _ in range(6000))


def test_a_visit_takes_few_round_trips_and_does_not_load_everybody(north, visits, monkeypatch):
    monkeypatch.setattr(mirror, "FRESH_SECONDS", 10**6)
    held = north.gallery.store.mirror

    def trips(job, *arguments, **samples):
        before = held.connection.round_trips
        assert job(*arguments, **samples).matched
        return held.connection.round_trips - before

    north.refresh()
    assert (trips(north.verify, ONE.id, **visits[ONE]), held.db.run("SELECT id FROM people")) == (4, [(ONE.id,)])
    north.identify(**visits[ONE])
    assert trips(north.identify, **visits[TWO]) <= 4


def test_logs_that_are_held_in_part_list_as_a_file_does(north, south, visits, tmp_path, engines, later):
    for claimed, came in ((ONE, ONE), (TWO, ONE), (TWO, TWO)):
        north.verify(claimed.id, **visits[came])
    north.admin.admit(ONE.id, "Known to the porter")
    north.gallery.store.copy_to(path := tmp_path / "copy.db")
    north.gallery.keyring.write(path.with_name("copy.db.keys"), north.session.secrets)
    mine = AttemptFilter(person=north.person(TWO.id).key)
    questions = (
        lambda desk: desk.attempts(excerpt=Excerpt("at", True, 1, 2)),
        lambda desk: (desk.count_attempts(), desk.count_attempts(mine), desk.attempts(wanted=mine)),
        lambda desk: (desk.admin.audit(2), desk.admin.audit(3, 2), desk.admin.count_audit()),
        lambda desk: [event["number"] for event in desk.site.events(3, 4)] + [desk.site.latest_event()],
        lambda desk: (desk.admin.audit(search="porter"), desk.attempts(wanted=AttemptFilter(ONE.name))),
    )
    with Desk(replace(north.session, path=path), engines) as file:
        assert [ask(south) for ask in questions] == [ask(file) for ask in questions]
    visitor = north.records.register(name="A visitor")
    later(days=400)
    with Desk(north.session, engines):
        assert (south.find(visitor.id), south.attempts(), south.count_attempts()) == (None, [], 0)


@pytest.mark.parametrize(
    "change",
    [
        "SET box = set_byte(box, 40, get_byte(box, 40) # 1) WHERE shelf = 8",
        "SET box = '' WHERE shelf = 5",
        "one SET box = (SELECT box FROM station_rows WHERE shelf = 8 AND slot != one.slot) WHERE shelf = 8",
        "one SET tag = (SELECT tag FROM station_rows WHERE shelf = 5 AND slot != one.slot) WHERE shelf = 5",
        "SET version = version + 1 WHERE shelf = 5",
    ],
    ids=["a bit", "an empty row", "templates swapped", "ids swapped", "the version"],
)
def test_a_row_that_is_changed_or_swapped_is_noticed(server, url, north, visits, change):
    server.run(f"UPDATE station_rows {change}", url=url)
    for use in (lambda: north.verify(ONE.id, **visits[TWO]), north.gallery.store.check):
        with pytest.raises(DamageError, match="changed on its server"):
            use()


def test_an_older_keyring_and_a_shortened_log_are_noticed(server, url, north, recovery_key):
    north.admin.add_account("porter", "an operator's words")
    ((keyring,),) = server.run("SELECT keyring FROM station_head", url=url)
    north.admin.remove_account("porter")
    server.run("UPDATE station_head SET keyring = %s", [keyring], url=url)
    with pytest.raises(DamageError):
        Desk.open(url, account="porter", passphrase="an operator's words")
    with pytest.raises(AccessError, match="does not open"):
        Entrance(url).recover("AAAA-" * 8, None, PASSPHRASE)
    with Desk(Entrance(url).recover(recovery_key, None, "some different words")) as desk:
        assert desk.admin.check_audit()
        server.run("DELETE FROM station_rows WHERE shelf = 14 AND slot = 2", url=url)
        with pytest.raises(DamageError, match="Entry 2"):
            desk.admin.check_audit()


def test_older_rows_alone_undo_neither_an_erasure_nor_a_bar(server, url, north, engines, visits):
    server.run("CREATE TABLE old AS SELECT * FROM station_rows WHERE shelf BETWEEN 5 AND 9", url=url)
    north.erase(ONE.id)
    north.records.bar(TWO.id, "Lost their badge")
    server.run("DELETE FROM station_rows WHERE shelf BETWEEN 5 AND 9; INSERT INTO station_rows TABLE old", url=url)
    with Desk(north.session, engines) as desk:
        assert desk.find(ONE.id) is None
        assert [desk.identify(**visits[one]).decision for one in (ONE, TWO)] == ["no match", "barred"]


def test_a_backup_restores_into_a_shared_gallery_and_into_an_empty_database(server, url, north, south, tmp_path):
    north.admin.back_up(backup := tmp_path / "backup.db")
    north.rename(ONE.id, "Renamed")
    north.erase(TWO.id)
    restored = Entrance(url).restore(backup, None, PASSPHRASE)
    assert (restored.people, restored.erased, [one.name for one in south.people()]) == (1, 1, [ONE.name])
    restored = Entrance(other := server.new_database()).restore(backup, None, PASSPHRASE)
    assert (restored.people, "are undone" in str(restored)) == (2, True)
    with Desk.open(other, passphrase=PASSPHRASE) as desk:
        assert (desk.admin.check_audit() > 1, desk.gallery.place != north.gallery.place) == (True, True)


def test_a_desk_decides_nothing_while_the_server_is_away_and_reconnects(server, north, visits):
    with pytest.raises(GalleryError) as in_transaction, north.gallery.transaction():
        add_token(north, "lost")
        server.stop()
    try:
        with pytest.raises(GalleryError, match="server is away") as refusal:
            north.verify(ONE.id, **visits[ONE])
    finally:
        server.start()
    assert {in_transaction.value.code, refusal.value.code} == {SERVER_AWAY}
    assert (north.find("lost"), north.attempts(), north.verify(ONE.id, **visits[ONE]).matched) == (None, [], True)


def test_a_silent_server_is_given_up_but_a_busy_one_is_waited_for(server, shared, north, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.02)
    monkeypatch.setattr(connection, "_REST_SECONDS", 0)
    assert north.gallery.store.mirror.connection.exchange(("SELECT 1 FROM pg_sleep(0.1)",)) == [[(1,)]]
    with server.frozen(), monkeypatch.context() as hurry, pytest.raises(GalleryError, match="does not answer"):
        hurry.setattr(connection, "CONNECT_SECONDS", 0.1)
        north.people()
    assert north.count_people() == 2


def test_time_comes_from_the_server(shared, monkeypatch):
    monkeypatch.setattr(clock, "_offset", timedelta())
    monkeypatch.setattr(clock, "_own_time", lambda: datetime.now(UTC) - timedelta(days=30))
    with closing(Gallery(shared)) as gallery:
        assert abs(datetime.fromisoformat(gallery.record("test").at) - datetime.now(UTC)) < timedelta(hours=1)


@pytest.mark.parametrize(
    ("given", "environment", "mode"),
    [
        ({"host": "server.example"}, {}, "verify-full"),
        ({"host": "localhost,server.example"}, {}, "verify-full"),
        ({"host": "localhost", "hostaddr": "192.0.2.1"}, {}, "verify-full"),
        ({}, {"PGHOST": "server.example", "PGSSLMODE": "disable"}, "verify-full"),
        ({"service": "gallery"}, {}, "verify-full"),
        ({"host": "server.example", "sslmode": "require"}, {}, "require"),
        ({"host": "::1"}, {}, None),
        ({"host": "/run/postgresql"}, {}, None),
    ],
)
def test_another_computer_needs_verified_tls_unless_the_url_says_otherwise(given, environment, mode, monkeypatch):
    monkeypatch.setattr("os.environ", environment)
    assert with_safe_defaults(given).get("sslmode") == mode


@pytest.mark.parametrize(
    "place",
    [
        "postgresql://desk:hunter2@127.0.0.1:1/g",
        "postgres://desk:hun/ter2@127.0.0.1:1/g",
        "postgresql://127.0.0.1:1/g?password=hunter2",
        "postgresql://127.0.0.1:1/g?%70assword=hunter2",
        "postgresql:/desk:hunter2@127.0.0.1:1/g",
        "postgresql+psycopg://desk:hunter2@127.0.0.1:1/g",
        "host=127.0.0.1 port=1 password=hunter2",
    ],
)
def test_a_password_in_the_url_is_refused_and_never_repeated(place):
    with pytest.raises(InputError) as refusal:
        Entrance(place)
    assert "ter2" not in str(refusal.value)


def test_the_password_comes_from_libpq_and_is_never_shown(server, url, monkeypatch):
    rules = server.data / "pg_hba.conf"
    rules.write_text("host all guarded 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
    server.run("CREATE ROLE guarded LOGIN PASSWORD 'hunter2'")
    server.stop()
    server.start()
    guarded = Entrance(url.replace("desk@", "guarded@"))
    monkeypatch.setenv("PGPASSWORD", "not hunter2")
    with pytest.raises(GalleryError, match=r"password authentication failed.*pgpass") as refusal:
        guarded.require()
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    assert ("hunter2" in str(refusal.value), guarded.exists) == (False, False)


def certificate(path):
    """Self-signed, for the loopback address. Returns its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    signed = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    path.write_bytes(signed.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM))
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def test_a_server_that_counts_as_another_computer_must_prove_itself(server, url, desk, monkeypatch, tmp_path):
    monkeypatch.setattr("station.gallery.postgres.address._is_here", lambda _: False)
    certificate(stranger := tmp_path / "stranger.crt")
    monkeypatch.setenv("PGSSLROOTCERT", str(stranger))
    with pytest.raises(GalleryError, match=r"does not support SSL.*needs TLS"):
        entrance.move(desk.gallery, url)
    (key := server.data / "server.key").write_bytes(certificate(own := server.data / "server.crt"))
    key.chmod(0o600)
    for file in (key, own):
        server.own(file)
    server.run("ALTER SYSTEM SET ssl = on")
    server.stop()
    server.start()
    with pytest.raises(GalleryError, match=r"certificate verify failed.*needs TLS"):
        entrance.move(desk.gallery, url)
    monkeypatch.setenv("PGSSLROOTCERT", str(own))
    assert entrance.move(desk.gallery, url) == 2


def test_desks_carry_on_from_a_server_that_was_put_back(server, url, north, visits, caplog):
    server.run("CREATE TABLE old_rows AS TABLE station_rows; CREATE TABLE old_head AS TABLE station_head", url=url)
    north.records.register("since")
    assert (north.count_people(), north.identify(**visits[ONE]).matched) == (3, True)
    putting_back = "DELETE FROM station_{0}; INSERT INTO station_{0} TABLE old_{0};"
    server.run(putting_back.format("rows") + putting_back.format("head"), url=url)
    server.stop()
    server.start()
    assert (north.count_people(), north.identify(**visits[ONE]).matched) == (2, True)
    assert ("gone back" in caplog.text, north.admin.check_audit() > 0) == (True, True)


def test_commands_take_a_url(station, url, monkeypatch, tmp_path):
    monkeypatch.setattr("station.gallery.keyring.stretched", lambda *_: bytes(32))
    monkeypatch.setattr("station.desk.doctor._models", lambda _: ("ok", ""))
    monkeypatch.setenv("STATION_GALLERY", url)
    monkeypatch.setattr("station.desk.doctor._qt", lambda: ("ok", ""))
    monkeypatch.setattr("station.desk.doctor.list_devices", list)
    status, _, errors = station("register", "007")
    assert (status, "There is no gallery" in errors) == (2, True)
    assert url in station("init", "--pack", "builtin")[1]
    for command in (("register", "007"), ("sign-in", "007"), ("backup", tmp_path / "b.db"), ("audit", "check")):
        assert station(*command)[0] == 0
    assert [one["id"] for one in json.loads(station("roll-call", "--json")[1])] == ["007"]
    assert "Every row is intact. People: 1." in station("doctor")[1]
    assert "holds a gallery already" in station("init")[2]


def test_a_gallery_file_does_not_pay_for_the_servers_library(gallery):
    program = f"""import sys, pathlib; from station.gallery import backup, moving, sign_in
sign_in.sign_in(pathlib.Path(sys.argv[1]), None, {PASSPHRASE!r}).open_store(); sys.exit('psycopg' in sys.modules)"""
    subprocess.run([sys.executable, "-c", program, gallery], check=True)
