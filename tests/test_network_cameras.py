"""Network cameras, and their passwords."""

import itertools
import logging
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from mock_devices import PASSWORD, USER, MjpegHandler, RtspHandler, jpeg, serving, until

from station.capture import choices, feed, web
from station.capture.network.address import Address
from station.capture.preferences import Preferences
from station.capture.rig import Cameras
from station.domain.sources import Source
from station.domain.traits import Trait
from station.errors import CaptureError, InputError

KINDS = [("http", MjpegHandler, "Basic"), ("http", MjpegHandler, "Digest"), ("rtsp", RtspHandler, "Basic")]


def red(level):
    return jpeg(np.full((48, 64, 3), (level, 40, 40), np.uint8))


def camera(scheme="Basic", levels=range(150, 250, 2)):
    return SimpleNamespace(scheme=scheme, pictures=itertools.cycle(map(red, levels)))


@pytest.fixture
def cameras(tmp_path, monkeypatch):
    monkeypatch.setattr(feed, "RETRY_SECONDS", 0.05)
    with Cameras(Preferences(tmp_path / "preferences.json")) as opened:
        yield opened


def choose(cameras, address, password=PASSWORD):
    cameras.choose("face", choices.network(Address.parse(address).signed_in(USER, password)))
    return cameras.feed(Trait.FACE)


@pytest.mark.parametrize(("protocol", "handler", "scheme"), KINDS)
def test_a_camera_signs_in_and_gives_live_frames_past_any_proxy(cameras, monkeypatch, protocol, handler, scheme):
    with serving(MjpegHandler, camera(levels=[0])) as proxy, serving(handler, camera(scheme)) as device:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        monkeypatch.setenv("no_proxy", "")
        choose(cameras, f"{protocol}://127.0.0.1:{device.port}/video")
        frame = until(cameras.frames(Trait.FACE).take)
    assert (frame.pixels.shape, frame.source, frame.still) == ((48, 64, 3), Source.CAMERA, False)
    assert frame.pixels[..., 0].mean() > 130 > 60 > frame.pixels[..., 2].mean()
    until(lambda: cameras.feed(Trait.FACE).fault)


@pytest.mark.parametrize(("protocol", "handler", "scheme"), KINDS)
def test_a_wrong_password_is_named_and_shown_nowhere(cameras, monkeypatch, capfd, caplog, protocol, handler, scheme):
    caplog.set_level(logging.DEBUG)
    for switch in ("OPENCV_VIDEOIO_DEBUG", "OPENCV_FFMPEG_DEBUG"):
        monkeypatch.setenv(switch, "1")
    cameras.on_choice.append((audited := []).append)
    with serving(handler, camera(scheme)) as device:
        stream = choose(cameras, f"{protocol}://127.0.0.1:{device.port}/video?key=hidden-key", "hidden-word")
        fault = until(lambda: stream.fault)
    assert "password" in fault
    assert f"{protocol}://127.0.0.1:{device.port}" in audited[0]
    assert "hidden" not in str([fault, audited, cameras.choices, capfd.readouterr(), caplog.text])


def test_a_redirection_is_not_followed(cameras):
    with serving(MjpegHandler, camera()) as device:
        stream = choose(cameras, f"http://127.0.0.1:{device.port}/elsewhere")
        assert "no MJPEG stream" in until(lambda: stream.fault)


def test_a_picture_that_does_not_change_is_no_fault_and_no_fresh_frame(cameras, monkeypatch):
    monkeypatch.setattr(feed, "SILENCE_SECONDS", 0.4)
    sent = []
    device = SimpleNamespace(scheme="Basic", pictures=(sent.append(one) or red(200) for one in itertools.count()))
    with serving(MjpegHandler, device):
        stream = choose(cameras, f"http://127.0.0.1:{device.port}/video")
        until(lambda: stream.latest)
        frames = cameras.frames(Trait.FACE)
        until(lambda: len(sent) > 80)
        assert (stream.fault, stream.count, frames.take()) == (None, 1, None)


def test_the_password_is_kept_in_a_private_file(cameras, tmp_path):
    cameras.run(False)
    choose(cameras, "rtsp://camera.invalid/video")
    kept = Preferences(path := tmp_path / "preferences.json").camera("face")
    assert (Address.parse(kept.secret).password, kept.place) == (PASSWORD, "rtsp://camera.invalid")
    assert sys.platform == "win32" or path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("typed", "public", "password"),
    [
        (" RTSP://me:se@cret@camera.invalid:554/1 \n", "rtsp://camera.invalid:554", "se@cret"),
        ("https://me:se%2Fcret@[::1]/1", "https://[::1]", "se/cret"),
        ("rtsp://camera.invalid/user=me&password=secret", "rtsp://camera.invalid", ""),
    ],
)
def test_only_the_host_of_an_address_is_public(typed, public, password):
    address = Address.parse(typed)
    assert (address.public, address.password, Address.parse(address.whole)) == (public, password, address)
    assert "cret" not in repr(address)


@pytest.mark.parametrize(
    "typed",
    [
        "rtsp://me:12/secret@camera.invalid/1",
        "rtsp://me:12?secret@camera.invalid/1",
        "rtsp://me:secret#1",
        "rtsp://me:secret",
        "me:secret@camera.invalid",
        "file:///secret",
        "http://[secret",
        "rtsp://camera.invalid/secret\r\nx",
    ],
)
def test_an_unclear_address_is_refused_without_being_repeated(typed):
    with pytest.raises(InputError) as refusal:
        Address.parse(typed)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("chunk", [1, 7, 10_000])
def test_pictures_are_found_however_the_stream_is_cut_and_despite_thumbnails(chunk):
    pictures = [red(10), jpeg(np.zeros((8, 8), np.uint8), exif=b"Exif\0\0" + red(20)), red(30)]
    stream = b"--\r\n".join([b"", *pictures, red(40)[:-9]])
    assert list(web.jpegs(stream[start : start + chunk] for start in range(0, len(stream), chunk))) == pictures


def test_an_endless_picture_is_refused(monkeypatch):
    monkeypatch.setattr(web, "MAX_JPEG_BYTES", 1000)
    with pytest.raises(CaptureError, match="too large"):
        next(web.jpegs(itertools.chain([red(10)[:-2]], itertools.repeat(b"0" * 100))))
