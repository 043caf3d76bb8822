"""A folder into which a scanner's own program saves."""

import os
from types import SimpleNamespace

import numpy as np
import pytest
from mock_devices import until
from test_iso_records import BOTH, ONE, TWO, iris_2011

from station.capture import choices, stills, watched
from station.capture.images import iris_record, to_png
from station.capture.preferences import Preferences
from station.capture.rig import Cameras
from station.domain.sources import Source
from station.domain.traits import Trait
from station.errors import StationError

FACE, LEFT, RIGHT = Trait


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scans").mkdir()
    return tmp_path / "scans"


@pytest.fixture
def watch(folder, monkeypatch):
    """`after(seconds)` gives the shots of two looks at the folder that are so far apart."""
    time = SimpleNamespace(now=0, time=watched.time.time)
    time.monotonic = lambda: time.now
    monkeypatch.setattr(watched, "time", time)
    camera = watched.WatchedFolder(folder)

    def after(seconds=watched.SETTLING_SECONDS):
        shots = []
        camera.capture(LEFT, shots.append)
        time.now += seconds
        camera.capture(LEFT, shots.append)
        return [(shot.shows, shot.pixels) for shot in shots]

    camera.after = after
    return camera


def test_only_what_arrives_during_the_visit_is_used_and_only_once(folder, watch):
    (old := folder / "old.png").write_bytes(to_png(ONE))
    os.utime(old, (0, 0))
    watch.begin()
    old.rename(folder / "renamed.png")
    (folder / "today").mkdir()
    for name, content in {"today/new.png": to_png(TWO), ".hidden.png": to_png(~ONE), "log.txt": b"done"}.items():
        (folder / name).write_bytes(content)
    np.testing.assert_equal([watch.after(), watch.after()], [[(None, TWO)], []])

    watch.begin()
    (folder / "copy.png").write_bytes(to_png(TWO))
    assert watch.after() == []


def test_a_half_written_file_is_waited_for_and_a_damaged_one_is_named(folder, watch):
    watch.begin()
    (folder / "a.png").write_bytes(to_png(ONE)[:100])
    assert watch.after() == []
    (folder / "a.png").write_bytes(to_png(ONE))
    np.testing.assert_equal([watch.after(0.1), watch.after()], [[], [(None, ONE)]])
    (folder / "b.png").write_bytes(to_png(TWO)[:100])
    with pytest.raises(StationError, match=r"b\.png.*damaged"):
        watch.after(watched.DAMAGED_SECONDS + 1)
    assert watch.after() == []


def test_the_last_visitors_file_does_not_count_when_it_is_finished_late_but_its_name_may_be_used_again(folder, watch):
    (path := folder / "eye.png").write_bytes(to_png(ONE)[:100])
    watch.begin()
    path.write_bytes(to_png(ONE))
    assert watch.after() == []
    path.write_bytes(to_png(TWO))
    os.utime(path, (1, 1))
    np.testing.assert_equal(watch.after(), [(None, TWO)])


@pytest.mark.parametrize(
    ("name", "content", "shown"),
    [
        ("scan_001_R.png", to_png(ONE), [(RIGHT, ONE)]),
        ("Left eye.png", to_png(ONE), [(LEFT, ONE)]),
        ("left-right.png", to_png(ONE), [(None, ONE)]),
        ("left.iso", iris_record(ONE, RIGHT), [(RIGHT, ONE)]),
        ("scan.dat", iris_2011(*BOTH), [(LEFT, TWO), (RIGHT, ONE)]),
    ],
    ids=range(5),
)
def test_the_side_is_the_records_or_else_the_names(folder, watch, name, content, shown):
    watch.begin()
    (folder / name).write_bytes(content)
    np.testing.assert_equal(watch.after(), shown)


def test_a_folder_that_comes_back_or_is_too_full_gives_no_old_file(folder, watch, tmp_path, monkeypatch):
    (folder / "old.png").write_bytes(to_png(ONE))
    folder.rename(tmp_path / "away")
    watch.begin()
    with pytest.raises(StationError, match="Cannot watch"):
        watch.after()
    (tmp_path / "away").rename(folder)
    assert watch.after() == []
    monkeypatch.setattr(watched, "MAX_FILES", 0)
    with pytest.raises(StationError, match="Clear it"):
        watch.check()


def test_each_picture_waits_for_its_trait_until_the_visit_ends_and_is_never_live(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(stills, "PAUSE_SECONDS", 0.02)
    monkeypatch.setattr(watched, "SETTLING_SECONDS", 0.02)
    with Cameras(Preferences(tmp_path / "preferences.json")) as cameras:
        cameras.choose("iris", choices.watched(folder))
        cameras.ask(FACE)
        (folder / "both.iso").write_bytes(iris_2011(*BOTH))
        until(cameras.frames(RIGHT).peek)
        cameras.ask(LEFT)
        frame = cameras.frames(LEFT).take()
        assert (frame.shows, frame.source, cameras.frames(LEFT).take()) == (LEFT, Source.FILES, None)
        cameras.rest()
        cameras.ask(RIGHT)
        assert (cameras.frames(RIGHT).take(), cameras.feed(RIGHT).fault) == (None, None)
