"""Relays, feeds and commands, against receivers on loopback."""

import base64
import hashlib
import hmac
import json
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.request import parse_http_list, parse_keqv_list

import httpcore2
import pytest

from station.desk import Desk, pins
from station.desk.doors.receiver import DeliveryError, Notification, receivers_of
from station.errors import InputError
from station.synthetic.people import CAST

ONE, TWO = (person.id for person in CAST[:2])
PASSWORD = "p@ss/word"
PATIENCE = 60
BASIC, DIGEST = 'Basic realm="relay"', 'Digest qop="auth", realm="relay", nonce="1", algorithm=SHA-256'


class Listener(BaseHTTPRequestHandler):
    """It acts on any request that it does not refuse, as a relay does."""

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = 401 if server.locked and not self.is_signed_in() else server.status
        if status != 401:
            server.heard.append((self.command, self.path, self.headers, body))
            server.arrived.set()
            server.answering.wait(PATIENCE)
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.send_header("WWW-Authenticate", server.locked or "")
            self.send_header("Content-Length", "0")
            self.end_headers()

    do_GET = do_POST

    def is_signed_in(self):
        def digest(*parts):
            return hashlib.sha256(":".join(parts).encode()).hexdigest()

        self.server.offered.add(self.headers.get("Authorization", "").partition(" ")[0])
        if self.server.locked == BASIC:
            return self.headers["Authorization"] == f"Basic {base64.b64encode(f'admin:{PASSWORD}'.encode()).decode()}"
        given = parse_keqv_list(parse_http_list(self.headers.get("Authorization", "").removeprefix("Digest ")))
        account, request = digest("admin", "relay", PASSWORD), digest(self.command, self.path)
        return given and given["response"] == digest(account, "1", given["nc"], given["cnonce"], "auth", request)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    # A busy machine must not make an event stale, or a closing desk give up.
    monkeypatch.setattr("station.domain.site.OPEN_SECONDS", 300)
    monkeypatch.setattr("station.desk.doors.courier.CLOSING_SECONDS", PATIENCE)
    monkeypatch.setattr("station.desk.doors.receiver.ANSWER_SECONDS", PATIENCE)
    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as server:
        server.heard, server.status, server.locked, server.offered = [], 200, False, set()
        server.arrived, server.answering = threading.Event(), threading.Event()
        server.answering.set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.events = lambda: [json.loads(one[3]) for one in server.heard]
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.answering.set()
        server.shutdown()


@pytest.fixture
def admit(session, engines):
    """At a desk that is closed again, and has by then done its deliveries."""

    def admit(person=ONE):
        with Desk(session, engines) as desk:
            desk.admin.admit(person, "Known to the guard")

    return admit


@pytest.fixture
def quiet_desk(desk):
    """It delivers nothing on its own."""
    desk.gallery.on_event.clear()
    return desk


def test_a_door_hears_only_of_its_own_desks_admissions_and_they_are_signed(
    desk, session, engines, server, drawn, monkeypatch
):
    monkeypatch.setenv("HTTP_PROXY", server.url)
    monkeypatch.setenv("NO_PROXY", "")
    secret = desk.doors.add_webhook("Turnstile", f"{server.url}/open")
    with Desk(replace(session, desk="Back door"), engines) as other:
        other.admin.admit(TWO, "At another desk")
    with Desk(session, engines) as own:
        face, left, right = (min((drawn / ONE).glob(f"{trait}*")) for trait in ("face", "left", "right"))
        assert own.verify(ONE, face=face, left=left, right=right).decision == "match"
        own.site.sign_out(ONE)
        with pytest.raises(ZeroDivisionError), own.gallery.transaction():
            own.admin.admit(TWO, "Rolled back")
            raise ZeroDivisionError
        own.admin.admit(ONE, "Known to the guard")
    ((method, path, headers, body),) = server.heard
    assert (method, path, json.loads(body)) == ("POST", "/open", desk.site.events()[-1])
    assert json.loads(body).items() >= {"open": True, "person": ONE}.items()
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    signature = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(signature).decode()}"
    assert "Delivered" in desk.doors.receivers()[0].outcome


@pytest.mark.parametrize(("status", "cause"), [(500, "error 500"), (307, "another address"), (403, "refuses")])
def test_a_door_that_fails_is_said_and_never_tried_again(desk, server, admit, caplog, later, status, cause):
    desk.doors.add_webhook("Turnstile", server.url)
    server.status = status
    admit()
    later(seconds=30)
    desk.upkeep()
    assert (desk.doors.deliver(), len(server.heard)) == ([], 1)
    assert "The door Turnstile may not have opened" in caplog.text
    assert cause in desk.doors.receivers()[0].failure


def test_nothing_is_sent_after_a_slow_connect_and_the_close_is_abortive(desk, server, admit, later, monkeypatch):
    def slow(*given, **options):
        stream = connect(*given, **options)
        made.append(stream.get_extra_info("socket").dup())
        later(seconds=301)
        return stream

    connect, made = httpcore2.SyncBackend.connect_tcp, []
    desk.doors.add_webhook("Turnstile", server.url)
    monkeypatch.setattr(httpcore2.SyncBackend, "connect_tcp", slow)
    admit()
    with made[0] as connection:
        linger = connection.getsockopt(socket.SOL_SOCKET, socket.SO_LINGER, 8)
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(1) == b""
    on, seconds = struct.unpack("ii" if len(linger) == 8 else "HH", linger)
    assert (server.heard, bool(on), seconds, desk.doors.receivers()[0].failure) == (
        [],
        True,
        0,
        "It did not answer in time.",
    )


def test_neither_a_visit_nor_closing_waits_for_a_silent_door(desk, server, admit, monkeypatch, caplog):
    monkeypatch.setattr("station.desk.doors.courier.CLOSING_SECONDS", 0)
    desk.doors.add_webhook("Turnstile", server.url)
    server.answering.clear()
    admit()
    assert ("had not answered" in caplog.text, "had not answered" in desk.doors.receivers()[0].failure) == (True, True)
    assert server.arrived.wait(PATIENCE)


def test_a_relay_with_a_password_by_the_commands(station, desk, gallery, server, monkeypatch):
    def run(*arguments):
        status, *texts = station("--gallery", gallery, *arguments)
        said.extend(texts)
        return status

    said, server.locked, path = [], DIGEST, "/rpc/Switch.Set?id=0&on=true&toggle_after=3"
    monkeypatch.setenv("STATION_RECEIVER_PASSWORD", PASSWORD)
    assert run("doors", "add", "Relay", "--url", server.url + path, "--get", "--user", "admin") == 0
    assert (run("doors", "test", "relay"), run("admit", ONE, "--reason", "Known")) == (0, 0)
    assert [(one[0], one[1], one[3]) for one in server.heard] == [("GET", path, b"")] * 2
    server.status = 500
    assert (run("doors", "test", "Relay"), run("doors"), run("doors", "--json"), run("doors", "remove", "Relay")) == (
        2,
        0,
        0,
        0,
    )
    assert desk.admin.count_audit("test receiver") == 2
    everything = "".join(said) + str(desk.admin.audit())
    assert (everything.count("whsec_"), "word" in everything, "Switch" in everything) == (1, False, False)


def test_a_relay_that_asks_for_basic_sign_in_and_a_wrong_password(desk, server):
    desk.doors.add_webhook("Right", server.url, user="admin", password=PASSWORD)
    desk.doors.add_webhook("Wrong", server.url, user="admin", password="another")
    for challenge in (BASIC, DIGEST):
        server.locked, server.offered = challenge, set()
        desk.doors.test("Right")
        with pytest.raises(DeliveryError, match="refuses"):
            desk.doors.test("Wrong")
        assert server.offered == {"", challenge.split()[0]}
    assert [one["kind"] for one in server.events()] == ["test", "test"]


def test_a_backup_that_is_opened_tells_nobody_until_it_is_made_the_one_in_use(
    quiet_desk, session, engines, server, tmp_path, caplog
):
    quiet_desk.doors.add_webhook("Turnstile", f"{server.url}/door")
    quiet_desk.doors.add_webhook("Log", f"{server.url}/feed", "feed")
    quiet_desk.admin.back_up(path := tmp_path / "backup.db")
    with Desk(replace(session, path=path), engines) as copy:
        copy.admin.admit(ONE, "Known")
        for refused in (copy.doors.deliver, lambda: copy.doors.test("Turnstile")):
            with pytest.raises(DeliveryError, match="is a copy"):
                refused()
        assert "is a copy" in copy.doors.receivers()[0].outcome
    assert (server.heard, "is a copy" in caplog.text) == ([], True)
    with Desk(replace(session, path=path), engines) as moved:
        moved.site.set_up()
        moved.admin.admit(TWO, "Known")
    assert [json.loads(one[3])["person"] for one in server.heard if one[1] == "/door"] == [TWO]


def test_a_clock_that_is_set_back_gives_a_door_no_more_time(desk, server, later, monkeypatch):
    desk.doors.add_webhook("Turnstile", server.url)
    (event,) = desk.gallery.store.events.since(desk.site.latest_event() - 1, 1)
    message = Notification.of(event, receivers_of(desk.gallery)[0], opens=True)
    later(hours=-1)
    monkeypatch.setattr("station.desk.doors.receiver.time", SimpleNamespace(monotonic=lambda: time.monotonic() + 61))
    with pytest.raises(DeliveryError, match="in time"):
        message.seconds_left()


def test_a_feed_is_retried_in_order_after_a_restart_and_never_opens_then(
    quiet_desk, session, engines, server, admit, later
):
    quiet_desk.doors.add_webhook("Log", server.url, "feed")
    admit()
    server.status = 503
    admit(TWO)
    quiet_desk.rename(ONE, "Another name")
    with Desk(session, engines) as desk:
        desk.upkeep()
    assert (len(server.heard), quiet_desk.doors.receivers()[0].behind) == (2, True)
    server.status = 200
    later(seconds=6)
    with Desk(session, engines) as desk:
        desk.upkeep()
    told = [(one["kind"], one["person"], one["open"]) for one in server.events()]
    by_hand = "admit by hand"
    assert told == [(by_hand, ONE, True), (by_hand, TWO, True), (by_hand, TWO, False), ("rename", ONE, False)]
    ids = [one[2]["webhook-id"] for one in server.heard]
    assert (ids[1], len(set(ids)), quiet_desk.doors.receivers()[0].behind) == (ids[2], 3, False)


def test_desks_that_share_a_feed_send_each_event_once_and_in_order(quiet_desk, session, engines, server):
    def work(person):
        with Desk(session, engines) as desk:
            for number in range(8):
                desk.rename(person, f"Name {number}")

    quiet_desk.doors.add_webhook("Log", server.url, "feed")
    first = quiet_desk.site.latest_event()
    threads = [threading.Thread(target=work, args=[person]) for person in (ONE, TWO)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert [one["number"] for one in server.events()] == list(range(first + 1, first + 17))


def test_a_killed_senders_lease_runs_out_and_the_erased_are_not_sent(quiet_desk, session, engines, server, later):
    quiet_desk.doors.add_webhook("Log", server.url, "feed")
    quiet_desk.admin.admit(TWO, "Known")
    quiet_desk.admin.admit(ONE, "Known")
    quiet_desk.erase(ONE)
    with pins.changing(quiet_desk.gallery, receivers_of(quiet_desk.gallery)[0].pin) as record:
        record.update(lease="killed", leased_at=quiet_desk.site.events()[-1]["at"], tries=1)
    with Desk(session, engines) as desk:
        desk.upkeep()
    assert server.heard == []
    later(seconds=61)
    assert quiet_desk.doors.deliver() == []
    assert [(one["person"], one["open"]) for one in server.events()] == [(TWO, False), (None, False)]


def test_a_command_gets_the_event_and_its_arguments_but_no_passphrase(desk, server, admit, tmp_path):
    program = (
        "import json, os, sys; json.dump([json.load(sys.stdin), sys.argv[2], list(os.environ)], open(sys.argv[1], 'w'))"
    )
    desk.doors.add_command("Latch", [sys.executable, "-c", program, str(tmp_path / "heard"), "$HOME; *"])
    admit()
    event, argument, variables = json.loads((tmp_path / "heard").read_text())
    assert (event["open"], argument, "STATION_PASSPHRASE" in variables) == (True, "$HOME; *", False)
    assert desk.doors.receivers()[0].target == sys.executable


def test_a_command_that_fails_hangs_or_comes_from_another_computer(desk, server, monkeypatch, tmp_path):
    desk.doors.add_command("Fails", [sys.executable, "-c", "raise SystemExit(3)"])
    desk.doors.add_command("Hangs", [sys.executable, "-c", "import time; time.sleep(60)"], "feed")
    desk.gallery.on_event.clear()
    with pytest.raises(DeliveryError, match="status 3"):
        desk.doors.test("Fails")
    monkeypatch.setattr("station.desk.doors.receiver.ANSWER_SECONDS", 0.2)
    with pytest.raises(DeliveryError, match="in time"):
        desk.doors.test("Hangs")
    monkeypatch.setattr("station.capture.preferences.default_file", lambda: tmp_path / "another computer")
    with pytest.raises(DeliveryError, match="another computer"):
        desk.doors.test("Fails")


def test_receivers_that_cannot_work_are_refused_without_repeating_the_address(desk, server):
    desk.doors.add_webhook("Turnstile", server.url)
    for wrong in (
        lambda: desk.doors.add_webhook("turnstile", server.url),
        lambda: desk.doors.add_webhook(" ", server.url),
        lambda: desk.doors.add_webhook("Other", "admin:hidden@127.0.0.1"),
        lambda: desk.doors.add_webhook("Other", "rtsp://127.0.0.1"),
        lambda: desk.doors.add_webhook("Other", server.url, "feed", get=True),
        lambda: desk.doors.add_command("Other", f"{sys.executable} hidden"),
        lambda: desk.doors.add_command("Other", [f"{sys.executable} hidden"]),
        lambda: desk.doors.remove("Other"),
    ):
        with pytest.raises(InputError) as refusal:
            wrong()
        assert "hidden" not in str(refusal.value)
    assert len(desk.doors.receivers()) == 1


def test_doors_follow_a_new_name_and_a_desk_under_the_old_one_is_told(
    desk, server, admit, caplog, monkeypatch, tmp_path
):
    monkeypatch.setattr("station.capture.preferences.default_file", lambda: tmp_path / "preferences.json")
    desk.doors.add_webhook("Turnstile", server.url)
    first_name = desk.status().desk
    desk.site.set_up("North door")
    admit()
    assert (server.heard, len(desk.doors.receivers()), "went to North door" in caplog.text) == ([], 1, True)
    desk.site.set_up(first_name)
    admit()
    assert (len(server.heard), caplog.text.count("went to")) == (1, 1)


def test_the_desk_alone_does_not_import_the_http_client():
    subprocess.run([sys.executable, "-c", "import sys, station.desk; sys.exit('httpx2' in sys.modules)"], check=True)
