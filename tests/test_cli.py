import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from station import cli
from station.traits import Trait


@pytest.fixture
def images(drawn):
    def options(person, *shots, traits=Trait):
        paths = [(trait, drawn / f"drawn-0{person}" / f"{trait}-{shot}.png") for trait in traits for shot in shots]
        return [part for trait, path in paths for part in (f"--{trait}", path)]

    return options


def test_a_persons_life_in_the_gallery(station, images, tmp_path, monkeypatch):
    monkeypatch.setenv("STATION_GALLERY", str(tmp_path / "desk.db"))
    status, _, notice = station("init")
    assert (status, "builtin" in notice, "station models use opencv" in notice) == (0, True, True)
    assert station("identify", *images(1, 4))[:2] == (1, "no match. Nobody is enrolled.\n")
    assert station("enroll", "007", "--name", "O'Brien", "--consent", *images(1, 1, 2))[0] == 0
    assert [(one["id"], one["name"]) for one in json.loads(station("list", "--json")[1])] == [("007", "O'Brien")]
    assert station("list")[1].splitlines()[1].split() == ["007", "O'Brien", "2", "2", "2"]

    for command in (["verify", "007"], ["identify"]):
        status, output, _ = station(*command, *images(1, 4), "--json")
        verdict = json.loads(output)
        assert (status, verdict["decision"], verdict["person"]) == (0, "match", "007")
        assert verdict["distance"] < verdict["threshold"]
        status, output, _ = station(*command, *images(2, 4), "--json")
        assert (status, json.loads(output)["decision"], json.loads(output)["person"]) == (1, "no match", None)

    log = json.loads(station("log", "--json")[1])
    assert [attempt["decision"] for attempt in log] == ["no match", "match", "no match", "match", "no match"]
    assert len(station("log", "--limit", 2)[1].splitlines()) == 3
    assert station("erase", "007", "--yes")[0] == 0
    assert station("list", "--json")[1] == "[]\n"


def test_refusals_are_one_line_with_status_2(station, images, gallery, drawn):
    face = drawn / "drawn-01" / "face-4.png"
    for arguments, cause in (
        (["verify", "drawn-01", "--left", face], "Could not capture the left eye"),
        (["verify", "drawn-01", "--face", face], "Add the left eye or right eye"),
        (["verify", "drawn-01", "--left", drawn / "manifest.csv"], "not an image"),
        (["verify", "drawn-01", *images(1, 1, 2)], "one image of each trait"),
        (["verify", "drawn-01"], "nothing to compare"),
        (["verify", "nobody", *images(1, 4)], "Nobody is enrolled as 'nobody'"),
        (["enroll", "new", *images(3, 1)], "--consent"),
        (["import", drawn / "manifest.csv"], "--consent"),
        (["erase", "drawn-01"], "--yes"),
        (["init"], "exists already"),
        (["models", "use", "opencv"], "Cannot fetch"),
        (["evaluate", drawn / "manifest.csv", "--traits", "nose"], "face, left and right"),
        (["evaluate", drawn / "manifest.csv", "--scores", gallery], ".npy"),
        (["frobnicate"], "No such command"),
        ([], "no display"),
    ):
        status, output, error = station("--gallery", gallery, *arguments)
        assert (status, output, error.count("\n")) == (2, "", 1), arguments
        assert cause in error
    assert len(json.loads(station("--gallery", gallery, "list", "--json")[1])) == 2
    assert "builtin  in use" in station("--gallery", gallery, "models")[1]


def test_a_mistyped_gallery_is_not_created(station, tmp_path):
    status, _, error = station("--gallery", tmp_path / "typo.db", "list")
    assert (status, "station init" in error, list(tmp_path.iterdir())) == (2, True, [])


def test_a_crash_is_not_reported_as_no_match(station, images, gallery, monkeypatch):
    monkeypatch.setattr("station.desk.Desk.decide", lambda *_: 1 / 0)
    assert station("--gallery", gallery, "verify", "drawn-01", *images(1, 4))[0] == 2


def test_the_policy_can_allow_a_face_alone(station, images, gallery):
    assert station("--gallery", gallery, "policy")[1].startswith("eye:")
    assert station("--gallery", gallery, "policy", "any")[0] == 0
    assert station("--gallery", gallery, "verify", "drawn-01", *images(1, 4, traits=["face"]))[0] == 0


@pytest.fixture
def flawed(drawn, tmp_path):
    """Two people's four rows each. Line 2 has a blank left eye, and line 9 nothing but blanks."""
    PIL.Image.new("L", (640, 480)).save(blank := tmp_path / "blank.png")
    rows = [
        [f"p{person}", *(drawn / f"drawn-0{person}" / f"{trait}-{shot}.png" for trait in Trait)]
        for person in (1, 2)
        for shot in range(1, 5)
    ]
    rows[0][2], rows[7][1:] = blank, [blank] * 3
    (tmp_path / "m.csv").write_text("\n".join(",".join(map(str, row)) for row in [["person", *Trait], *rows]))
    return tmp_path / "m.csv"


def test_import_reports_refused_rows_and_adds_nothing_twice(station, flawed, tmp_path):
    for _ in range(2):
        status, output, _ = station("--gallery", tmp_path / "g.db", "import", flawed, "--consent")
        assert (status, [line[:7] for line in output.splitlines()[:2]]) == (2, ["Line 2:", "Line 9:"])
        people = json.loads(station("--gallery", tmp_path / "g.db", "list", "--json")[1])
        assert [one["samples"] for one in people] == [dict.fromkeys(Trait, 3)] * 2


def test_evaluate_counts_failures_and_writes_the_distances(station, flawed, tmp_path):
    status, output, _ = station("evaluate", flawed, "--json", "--scores", tmp_path / "s.npy")
    report, scores = json.loads(output), np.load(tmp_path / "s.npy")

    assert (status, report["images"], report["failed_to_encode"], report["genuine_pairs"]) == (0, 24, 4, 24)
    assert (report["fmr"], report["fnmr"], report["eer"]) == (0, 6 / 24, pytest.approx(6 / 24))
    assert scores.shape == (8, 8)
    assert np.isnan([scores[7], scores[:, 7]]).all()
    assert scores[:4, :4].max() < report["threshold"] < scores[:4, 4:7].min()
    assert "Equal error rate" in station("evaluate", flawed, "--traits", "left")[1]


def test_evaluate_gives_the_distance_that_the_desk_gives(station, images, drawn, tmp_path):
    station("evaluate", drawn / "manifest.csv", "--scores", tmp_path / "s.npy")
    station("--gallery", tmp_path / "g.db", "enroll", "a", "--consent", *images(1, 1))
    verdict = json.loads(station("--gallery", tmp_path / "g.db", "verify", "a", *images(1, 3), "--json")[1])
    assert verdict["distance"] == pytest.approx(np.load(tmp_path / "s.npy")[0, 2], abs=1e-3)


def test_the_demo_runs_without_a_display(tmp_path):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    done = subprocess.run(
        [sys.executable, "-m", "station", "demo"], cwd=tmp_path, env=bare, capture_output=True, text=True
    )
    outcomes = [line.strip() for line in done.stdout.splitlines() if line.startswith("    ")]

    assert done.returncode == 0, done.stderr
    starts = ["match: drawn-01", "no match", "no match", "match: drawn-02", "no match", "Could not capture"]
    assert [outcome[: len(start)] for outcome, start in zip(outcomes, starts, strict=True)] == starts
    with PIL.Image.open(tmp_path / "station-demo.png") as picture:
        assert (np.asarray(picture.convert("RGB")) == (0x1D, 0x7A, 0x40)).all(axis=2).sum() > 5000


def test_the_commands_that_export_suggests_work(station, tmp_path):
    status, output, _ = station("demo", "--export", tmp_path / "out")
    commands = [line.split()[1:] for line in output.splitlines()[1:]]
    assert (status, [station(*command)[0] for command in commands]) == (0, [0, 0, 0])
    assert station("demo", "--export", tmp_path / "out")[0] == 2


def test_help_and_list_import_neither_torch_nor_qt(gallery):
    script = "import sys, station.cli, station.desk; station.desk.Desk.open(sys.argv[1]).people(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, gallery], text=True).split()
    assert not {"torch", "PySide6", "galois", "cv2"} & set(modules)


def test_every_command_and_option_is_documented():
    manual = (Path(__file__).parents[1] / "docs" / "commands.md").read_text(encoding="utf-8")
    for name, command in cli.station.commands.items():
        assert f"station {name}" in manual
        assert all(flag in manual for option in command.params for flag in option.opts if flag.startswith("--"))
