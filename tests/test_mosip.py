"""MOSIP scanners. Discovery is only ever pointed at the mocks' ports."""

import threading
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from mock_devices import MjpegHandler, MockScanner, ScannerHandler, Signer, base64url, serving, until

from station.capture import choices, stills
from station.capture.images import iris_record
from station.capture.mosip import registration, service
from station.capture.mosip.scanner import MosipScanner
from station.capture.preferences import Preferences
from station.capture.rig import Cameras
from station.domain.sources import Source
from station.domain.traits import Trait
from station.errors import StationError

FACE, LEFT, RIGHT = Trait
SEEN = dict(zip(Trait, np.random.default_rng(0).integers(0, 256, (3, 24, 32), np.uint8), strict=True))


@pytest.fixture(autouse=True)
def mock(monkeypatch):
    for name in ("CHECK_SECONDS", "RETRY_SECONDS", "PAUSE_SECONDS"):
        monkeypatch.setattr(stills, name, 0.05)
    with serving(ScannerHandler, MockScanner(SEEN.get)) as device:
        monkeypatch.setattr(service, "PORTS", [device.port])
        yield device


@pytest.fixture
def cameras(mock, tmp_path):
    with Cameras(Preferences(tmp_path / "preferences.json")) as opened:
        opened.trusted = frozenset([mock.signer.fingerprint])
        opened.choose("iris", choices.scanner(*service.discover()))
        yield opened


def capture(mock, trait=LEFT, trusted=None):
    shots, trusted = [], trusted or [mock.signer.fingerprint]
    MosipScanner(f"mosip:{mock.modality.lower()}-SN1", lambda: trusted).capture(trait, shots.append)
    return {shot.shows: shot.pixels for shot in shots if not shot.for_preview}


def asked(mock):
    return [
        (one["deviceSubId"], one["count"], one["bioSubType"]) for request in mock.requests for one in request["bio"]
    ]


def test_discovery_finds_the_scanner_among_other_services(mock, monkeypatch):
    with (
        serving(MjpegHandler, SimpleNamespace()) as other,
        serving(ScannerHandler, MockScanner(SEEN.get, "Finger")) as finger,
    ):
        monkeypatch.setattr(service, "PORTS", [other.port, finger.port, mock.port])
        (found,) = service.discover()
    assert (found.id, found.name, found.traits, found.port) == (
        "mosip:iris-SN1",
        "Mock M SN1",
        (LEFT, RIGHT),
        mock.port,
    )
    assert found.certificate.fingerprint == mock.signer.fingerprint


@pytest.mark.parametrize(
    ("modality", "subtype", "trait", "request_", "given"),
    [
        ("Iris", "Double", LEFT, ("3", "2", ["Left", "Right"]), (LEFT, RIGHT)),
        ("Iris", "Double", RIGHT, ("2", "1", ["Right"]), (RIGHT,)),
        ("Iris", "Single", LEFT, ("0", "1", ["Left"]), (LEFT,)),
        ("Face", "Full face", FACE, ("0", "1", []), (FACE,)),
    ],
)
def test_one_eye_both_eyes_or_the_face_is_captured(mock, modality, subtype, trait, request_, given):
    mock.modality, mock.subtype, mock.streams = modality, subtype, subtype == "Double"
    mock.data = {"bioSubType": "UNKNOWN"} if subtype == "Single" else {}
    np.testing.assert_equal(capture(mock, trait), {one: SEEN[one] for one in given})
    assert asked(mock) == [request_]


def test_a_large_capture_is_read(mock):
    large = np.random.default_rng(0).integers(0, 256, (480, 640), np.uint8)
    mock.picture = lambda _: large
    np.testing.assert_equal(capture(mock, RIGHT), {RIGHT: large})


def dated(**span):
    return (datetime.now(UTC) + timedelta(**span)).isoformat()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"transactionId": "an-earlier-one"}, "another request"),
        ({"deviceCode": "SN2"}, "another request"),
        ({"timestamp": dated(minutes=-6)}, "not dated now"),
        ({"timestamp": dated(days=1)}, "not dated now"),
        ({"timestamp": None}, "not understood"),
        ({"bioSubType": "Left"}, "another trait"),
        ({"bioType": "Finger"}, "another trait"),
        ({"bioValue": base64url(iris_record(SEEN[LEFT], LEFT))}, "record of the left eye"),
        ({"bioValue": base64url(b"no record")}, "no ISO record"),
    ],
)
def test_a_well_signed_capture_of_something_else_is_refused(mock, data, cause):
    mock.data = data
    with pytest.raises(StationError, match=cause):
        capture(mock, RIGHT)


def test_a_replayed_answer_is_refused(mock):
    first = []
    mock.edit = lambda answer: first.append(answer) or first[0]
    assert capture(mock)
    with pytest.raises(StationError, match="another request"):
        capture(mock)


@pytest.mark.parametrize(
    ("forge", "cause"),
    [
        (lambda parts, other: [parts[0], base64url(b"{}"), parts[2]], "signature is not valid"),
        (lambda parts, other: [*parts[:2], other.sign({}).split(".")[2]], "signature is not valid"),
        (lambda parts, other: [other.sign({}, "none").split(".")[0], parts[1], ""], "signature is not valid"),
        (lambda parts, other: [other.sign({}, "HS256")], "signature is not valid"),
        (lambda parts, other: parts[1:2], "signature is not valid"),
        (lambda parts, other: [Signer("weak", bits=1024).sign({})], "signature is not valid"),
        (lambda parts, other: [other.sign({})], "not approved"),
    ],
)
def test_one_block_that_the_approved_key_did_not_sign_refuses_the_capture(mock, forge, cause):
    def edit(answer):
        block = answer["biometrics"][1]
        block["data"] = ".".join(forge(block["data"].split("."), Signer("other")))
        return answer

    mock.edit = edit
    with pytest.raises(StationError, match=cause):
        capture(mock)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda mock: {"registered": False}, "not registered"),
        (lambda mock: {"info": {"purpose": "Auth"}}, "for authentication"),
        (lambda mock: {"info": {"deviceCode": "SN2"}}, "not found"),
        (lambda mock: {"signer": Signer(days=-1)}, "not valid today"),
    ],
)
def test_an_unfit_scanner_is_not_asked_to_capture(mock, change, cause):
    vars(mock).update(change(mock))
    with pytest.raises(StationError, match=cause):
        capture(mock)
    assert not mock.requests


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"biometrics": [{"data": "", "error": {"errorCode": "103"}}]}, "tampering"),
        ({"error": {"errorCode": 111}}, "busy"),
        ({"biometrics": [{"error": {"errorCode": "550", "errorInfo": "Lamp\n\x1bout"}}]}, r"550 \(Lamp \\x1bout\)"),
        ({"biometrics": [7]}, "not understood"),
        (None, "not understood"),
        (b"<html>", "not understood"),
        (b"[" * 5000, "not understood"),
    ],
    ids=range(7),
)
def test_the_scanners_errors_are_put_in_words(mock, answer, cause):
    mock.edit = lambda _: answer
    with pytest.raises(StationError, match=cause):
        capture(mock)


def test_an_answer_past_the_limit_is_refused(mock, monkeypatch):
    monkeypatch.setattr(service, "MAX_ANSWER_BYTES", 20_000)
    mock.edit = lambda answer: answer | {"more": "x" * 20_000}
    with pytest.raises(StationError, match="not understood"):
        capture(mock)


def test_a_capture_that_never_answers_times_out(mock, monkeypatch):
    monkeypatch.setattr(registration, "CAPTURE_SECONDS", 0.2 - service.ANSWER_SECONDS)
    mock.edit = lambda _: mock.closed.wait()
    with pytest.raises(StationError, match="does not answer"):
        capture(mock)


def test_a_scanner_is_silent_between_visits_and_one_capture_serves_both_eyes(mock, cameras):
    feed = cameras.feed(LEFT)
    assert (until(lambda: feed.latest).for_preview, feed.fault, mock.requests) == (True, None, [])
    mock.edit = lambda answer: answer if len(mock.requests) == 1 else {"biometrics": []}
    for eye in (LEFT, RIGHT):
        cameras.ask(eye)
        frame = until(cameras.frames(eye).take)
        assert (frame.shows, frame.source, frame.still, frame.for_preview) == (eye, Source.CAMERA, True, False)
        np.testing.assert_equal(frame.pixels, SEEN[eye])
    cameras.rest()
    assert feed.latest.for_preview


def test_the_preview_is_only_painted_and_a_late_capture_never_serves_the_next_visit(mock, cameras):
    release, feed = threading.Event(), cameras.feed(LEFT)
    mock.edit = lambda answer: answer if len(mock.requests) == 1 and release.wait() else {"biometrics": []}
    cameras.ask(LEFT)
    until(lambda: mock.requests and feed.latest and feed.latest.pixels.shape == (24, 32))
    assert (feed.latest.for_preview, cameras.frames(LEFT).peek()) == (True, None)
    cameras.rest()
    cameras.ask(LEFT)
    release.set()
    until(lambda: len(mock.requests) > 1)
    assert (cameras.frames(LEFT).peek(), cameras.frames(RIGHT).peek(), feed.fault) == (None, None, None)


def test_someone_with_one_eye_is_asked_for_it_alone(mock, cameras):
    mock.picture = lambda trait: SEEN[trait] if len(mock.requests) > 1 else None
    cameras.ask(LEFT)
    assert until(cameras.frames(LEFT).take).shows is LEFT
    assert asked(mock)[:2] == [("3", "2", ["Left", "Right"]), ("1", "1", ["Left"])]


def test_a_new_key_needs_a_new_approval_and_a_new_port_needs_nothing(mock, cameras, monkeypatch):
    feed = cameras.feed(LEFT)
    until(lambda: feed.latest)
    with serving(ScannerHandler, MockScanner(SEEN.get)) as restarted:
        monkeypatch.setattr(service, "PORTS", [restarted.port])
        mock.info = {"deviceCode": "SN2"}
        until(lambda: "not approved" in (feed.fault or ""))
        assert feed.latest is None
        cameras.trusted = frozenset([restarted.signer.fingerprint])
        cameras.ask(RIGHT)
        assert until(cameras.frames(RIGHT).take).shows is RIGHT
        cameras.close()
