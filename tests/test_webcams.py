"""What each system's back end needs, against a driver that behaves as OpenCV's source does."""

import json
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from mock_devices import until

from station.capture import choices, devices, webcam
from station.capture.preferences import Preferences
from station.capture.rig import Cameras
from station.domain.traits import Trait
from station.errors import CaptureError

DEVICE = devices.VideoDevice("usb-serial-7", "Desk camera", 0)
FORMAT, WIDTH, HEIGHT = cv2.CAP_PROP_FOURCC, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
GREY = np.random.default_rng(0).integers(0, 256, (48, 64), np.uint8)


def fourcc(name):
    return int.from_bytes(name.encode(), "little")


@pytest.fixture
def driver(monkeypatch):
    state = SimpleNamespace(opens=True, set=[], frames=[], locked=[], format="YUYV")

    class Capture:
        def __init__(self, *_):
            state.locked.append(webcam._DIRECTSHOW_LOCK.locked())

        release = __init__

        def isOpened(self):
            return state.opens

        def set(self, *setting):
            state.set.append(setting)

        def get(self, _):
            return float(fourcc(state.format))

        def read(self):
            frame = state.frames.pop(0) if state.frames else None
            return frame is not None, frame

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    monkeypatch.setattr(webcam, "_PAUSE_AFTER_A_MISS", 0.001)
    monkeypatch.setattr(devices, "BACKEND", cv2.CAP_V4L2)
    return state


@pytest.mark.parametrize(("chosen", "named"), [("MJPG", "MJPG"), ("YUYV", "YUY2"), ("GREY", "Y800")])
def test_directshow_gets_the_size_first_and_its_own_names_under_a_lock(driver, monkeypatch, chosen, named):
    monkeypatch.setattr(devices, "BACKEND", cv2.CAP_DSHOW)
    webcam.DeviceCamera(DEVICE, (1280, 720), chosen).close()
    assert (driver.set, driver.locked) == ([(WIDTH, 1280), (HEIGHT, 720), (FORMAT, fourcc(named))], [True, True])


@pytest.mark.parametrize(
    ("roles", "one_camera", "settings"),
    [
        (["face"], False, [fourcc("MJPG"), 1280, 720]),
        (["iris"], False, [640, 480]),
        (["face", "iris"], False, [fourcc("MJPG"), 1280, 720]),
        (["face"], True, [fourcc("MJPG"), 3840, 2160]),
    ],
)
def test_the_size_and_format_follow_the_role(driver, monkeypatch, tmp_path, roles, one_camera, settings):
    monkeypatch.setattr(devices, "list_devices", lambda: [DEVICE])
    cameras, driver.frames = Cameras(Preferences(tmp_path / "preferences.json")), [GREY]
    cameras.use_one_camera(one_camera)
    for role in roles:
        cameras.choose(role, choices.plugged_in(DEVICE))
    with cameras:
        (feed,) = {cameras.feed(trait) for trait in Trait} - {None}
        until(lambda: feed.count)
    assert [value for _, value in driver.set[: len(settings)]] == settings


def test_a_slow_start_and_a_damaged_frame_are_waited_out_but_a_stop_is_not(driver):
    driver.frames = [*[None] * 10, GREY, None, GREY]
    camera = webcam.DeviceCamera(DEVICE, (0, 0), "")
    assert [camera.read() is GREY for _ in range(15)] == [*[False] * 10, True, False, True, False, False]
    with pytest.raises(CaptureError, match="has stopped"):
        camera.read()


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_y16_is_as_bright_as_its_real_depth_makes_it_and_a_dark_frame_stays_dark(driver, bits):
    deep = GREY.astype(np.uint16) << (bits - 8)
    driver.format, driver.frames = "Y16 ", [deep, deep // 8]
    camera = webcam.DeviceCamera(DEVICE, (0, 0), "")
    np.testing.assert_equal([camera.read(), camera.read()], [GREY, GREY // 8])
    assert driver.set == [(cv2.CAP_PROP_CONVERT_RGB, 0)]


@pytest.mark.parametrize("allowed", [True, False])
@pytest.mark.parametrize(("system", "words"), [("linux", "video"), ("darwin", "macOS"), ("win32", "Windows")])
def test_a_refused_permission_is_not_called_busy(driver, monkeypatch, system, words, allowed):
    status = SimpleNamespace(authorizationStatusForMediaType_=lambda _: 3 if allowed else 2)
    macos = SimpleNamespace(AVCaptureDevice=status, AVMediaTypeVideo="vide", AVAuthorizationStatusAuthorized=3)
    monkeypatch.setitem(sys.modules, "AVFoundation", macos)
    for name, stand_in in {
        "sys": SimpleNamespace(platform=system),
        "os": SimpleNamespace(access=lambda *_: allowed, R_OK=4, W_OK=2),
        "_windows_switches": lambda: ["Allow", "Allow" if allowed else "Deny"],
        "require_backend": lambda: None,
    }.items():
        monkeypatch.setattr(devices, name, stand_in)
    driver.opens = False
    with pytest.raises(CaptureError, match="busy" if allowed else words):
        webcam.DeviceCamera(DEVICE, (0, 0), "")


def test_this_systems_back_end_is_there_and_a_missing_one_is_named(monkeypatch):
    devices.require_backend()
    monkeypatch.setattr(devices, "BACKEND", cv2.CAP_DSHOW)
    monkeypatch.setattr(cv2.videoio_registry, "getCameraBackends", lambda: [cv2.CAP_FFMPEG])
    with pytest.raises(CaptureError, match="lacks DirectShow"):
        devices.require_backend()


def test_twins_that_share_a_serial_link_are_known_by_their_ports_and_never_swapped(monkeypatch, tmp_path):
    def plug(*cameras, serial_at):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        for kind, links in {"_BY_SERIAL": {"serial": serial_at}, "_BY_PORT": dict(cameras)}.items():
            (folder / kind).mkdir(parents=True)
            monkeypatch.setattr(devices, kind, folder / kind)
            for name, index in links.items():
                (folder / kind / name).symlink_to(folder / f"video{index}")
        found = [
            SimpleNamespace(path=str(folder / f"video{index}"), name="Twin", index=index, vid=1, pid=2)
            for _, index in cameras
        ]
        monkeypatch.setattr("cv2_enumerate_cameras.enumerate_cameras", lambda _: found)
        return [device.id for device in devices.list_devices()]

    assert plug(("port-a", 4), serial_at=4) == ["serial"]
    assert plug(("port-a", 4), ("port-b", 6), serial_at=6) == ["port-a", "port-b"]
    with pytest.raises(CaptureError, match="not connected"):
        devices.find_device("serial", "Twin")
    assert plug(("port-b", 0), serial_at=0) == ["serial"]
    assert devices.find_device("port-b", "Twin").index == 0
    for place, name in (("port-a", "Twin"), ("port-b", "Another model")):
        with pytest.raises(CaptureError, match="not connected"):
            devices.find_device(place, name)


@pytest.mark.parametrize("damage", [{"rotation": 45}, {"width": "wide"}, {"place": ["a"]}, {"colour": 1}])
def test_a_preference_that_was_edited_wrongly_is_no_camera(tmp_path, damage):
    (path := tmp_path / "preferences.json").write_text(
        json.dumps({"face camera": {"kind": "device", "place": "a", "name": "A"} | damage})
    )
    assert Preferences(path).camera("face") is None
