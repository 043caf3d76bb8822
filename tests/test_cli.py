import json
import os
import shutil
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
from helpers import PASSPHRASE, flip

from station.domain.traits import Trait
from station.synthetic.frames import composite
from station.synthetic.people import CAST


@pytest.fixture
def images(drawn):
    def options(person, *shots, traits=Trait):
        paths = [(trait, drawn / f"drawn-0{person}" / f"{trait}-{shot}.png") for trait in traits for shot in shots]
        return [part for trait, path in paths for part in (f"--{trait}", path)]

    return options


def test_a_persons_life_in_the_gallery(station, images, tmp_path, monkeypatch):
    monkeypatch.setenv("STATION_GALLERY", str(tmp_path / "desk.db"))
    status, notice, _ = station("init")
    assert (status, "builtin" in notice, "station models use opencv" in notice) == (0, True, True)
    assert station("identify", *images(1, 4))[:2] == (1, "no match. Nobody is enrolled. Liveness: not checked.\n")
    assert station("enroll", "007", "--name", "O'Brien", "--consent", *images(1, 1, 2))[0] == 0
    assert [(one["id"], one["name"]) for one in json.loads(station("list", "--json")[1])] == [("007", "O'Brien")]
    assert station("list")[1].splitlines()[1].split()[:5] == ["007", "O'Brien", "2", "2", "2"]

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
        (
            ["verify", "drawn-01", *images(1, 4, traits=["face", "right"]), "--left", face],
            "Could not capture the left eye",
        ),
        (["verify", "drawn-01", "--face", face], "Add the left eye and right eye"),
        (["verify", "drawn-01", "--left", drawn / "manifest.csv"], "not an image"),
        (["verify", "drawn-01", *images(1, 1, 2)], "one image of each trait"),
        (["verify", "drawn-01"], "nothing to compare"),
        (["verify", "nobody", *images(1, 4)], "Nobody is enrolled as 'nobody'"),
        (["enroll", "new", *images(3, 1)], "--consent"),
        (["import", drawn / "manifest.csv"], "--consent"),
        (["erase", "drawn-01"], "--yes"),
        (["erase", "--yes"], "whom to erase"),
        (["erase", "drawn-01", "nobody", "--yes"], "Nobody is enrolled as 'nobody'"),
        (["enroll", "new", "--consent", *images(1, 4)], "enrolled already"),
        (["enroll", "new", "--consent", "--until", "2001-01-01", *images(3, 1)], "between today and"),
        (["verify", "drawn-01", "--frame", face, "--face", face], "either --frame"),
        (["verify", "drawn-01", "--frame", face], "irises are too small"),
        (["settings", "--fmr", "0.5"], "from 1e-09 to 0.01"),
        (["export", "drawn-01", gallery], "belongs to a gallery"),
        (["backup", gallery], "exists already"),
        (["restore", gallery, "--yes"], "not a backup"),
        (["accounts", "add", "second"], "Set STATION_NEW_PASSPHRASE"),
        (["--account", "nobody", "list"], "account or the passphrase is wrong"),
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
    monkeypatch.setattr("station.desk.Desk._decide", lambda *_: 1 / 0)
    assert station("--gallery", gallery, "verify", "drawn-01", *images(1, 4))[0] == 2


def test_the_policy_can_allow_a_face_alone(station, images, gallery):
    assert station("--gallery", gallery, "settings")[1].splitlines()[1].split()[1] == "every:"
    assert station("--gallery", gallery, "settings", "--policy", "any")[0] == 0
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


def test_import_takes_a_folder_for_each_person(station, drawn, tmp_path):
    folder = tmp_path / "사람들"
    for place, source in {
        "007/face-1.png": "drawn-01/face-1.png",
        "007/Left eye/1.png": "drawn-01/left-1.png",
        "007/02_R.JPG": "drawn-01/right-1.png",
        "007/IMG_1.png": "drawn-01/face-2.png",
        "007/.hidden.png": "drawn-01/face-2.png",
        "7/face.png": "drawn-02/face-1.png",
        "8/face.png": "drawn-02/face-2.png",
        "stray.png": "drawn-03/face-1.png",
    }.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(drawn / source, folder / place)
    for _ in range(2):
        status, output, _ = station("--gallery", tmp_path / "g.db", "import", folder, "--consent", "--json")
        report = json.loads(output)
        assert (status, report["enrolled"]) == (2, ["007", "7"])
        assert list(report["refused"]) == ["007/IMG_1.png", "stray.png", "8/face.png"]
    people = json.loads(station("--gallery", tmp_path / "g.db", "list", "--json")[1])
    assert [one["samples"] for one in people] == [dict.fromkeys(Trait, 1), {"face": 1}]


def test_one_frame_serves_enrolment_import_and_visits(station, tmp_path, monkeypatch):
    monkeypatch.setenv("STATION_GALLERY", str(tmp_path / "g.db"))
    for name, person, shot in (("a1", 0, 1), ("a2", 0, 2), ("b1", 1, 1), ("b2", 1, 2)):
        PIL.Image.fromarray(composite(CAST[person], shot)).save(tmp_path / f"{name}.bmp")
    (tmp_path / "m.csv").write_text("person,frame\nb,b1.bmp\n")
    assert station("enroll", "a", "--consent", "--frame", tmp_path / "a1.bmp")[0] == 0
    assert station("import", tmp_path / "m.csv", "--consent")[0] == 0

    assert [one["samples"] for one in json.loads(station("list", "--json")[1])] == [dict.fromkeys(Trait, 1)] * 2
    assert [station("verify", "a", "--frame", tmp_path / name)[0] for name in ("a2.bmp", "b2.bmp")] == [0, 1]
    assert json.loads(station("identify", "--frame", tmp_path / "b2.bmp", "--json")[1])["person"] == "b"
    (tmp_path / "m.csv").write_text("person,frame\na,a1.bmp\na,a2.bmp\nb,b1.bmp\nb,b2.bmp\n")
    report = json.loads(station("evaluate", tmp_path / "m.csv", "--json")[1])
    assert (report["images"], report["failed_to_encode"], report["eer"]) == (12, 0, 0)


def test_an_administrators_day(station, images, gallery, tmp_path, monkeypatch, recovery_key, later):
    monkeypatch.setenv("STATION_GALLERY", str(gallery))
    monkeypatch.setenv("STATION_NEW_PASSPHRASE", PASSPHRASE)
    (tmp_path / "consent.txt").write_text("Ich stimme zu, gemäß Aushang.\r\n", encoding="utf-8-sig")
    for command in (
        ["accounts", "add", "front"],
        ["accounts", "reset", "front"],
        ["--account", "front", "passphrase"],
        ["--account", "front", "rename", "drawn-01", "=1+1"],
        ["settings", "--consent-text", tmp_path / "consent.txt", "--consent-days", "10"],
        ["renew", "drawn-02", "--consent"],
        ["admit", "drawn-01", "--reason", "Known to staff"],
        ["lift", "--reason", "Camera was dirty"],
        ["export", "drawn-01", tmp_path / "one.zip"],
        ["log", "--csv", tmp_path / "log.csv"],
        ["backup", tmp_path / "backup.db"],
        ["restore", tmp_path / "backup.db", "--yes"],
        ["audit", "check"],
    ):
        assert station(*command)[0] == 0, command
    assert json.loads(station("settings", "--json")[1])["consent_text"] == "Ich stimme zu, gemäß Aushang."
    assert station("--account", "front", "erase", "drawn-01", "--yes")[0] == 2
    assert "Known to staff" in station("audit")[1]
    assert station("accounts", "remove", "front")[0] == 0
    assert json.loads(station("accounts", "--json")[1]) == [{"name": "admin", "role": "administrator"}]

    later(days=11)
    assert [one["id"] for one in json.loads(station("list", "--expired", "--json")[1])] == ["drawn-02"]
    assert station("erase", "--expired", "--yes")[1] == "Erased drawn-02.\n"
    monkeypatch.setenv("STATION_RECOVERY_KEY", recovery_key)
    monkeypatch.setenv("STATION_NEW_PASSPHRASE", "other words to sign in")
    assert (station("recover")[0], station("list")[0]) == (0, 2)


def test_without_a_passphrase_or_a_terminal_nothing_is_made_or_read(station, gallery, tmp_path, monkeypatch):
    monkeypatch.delenv("STATION_PASSPHRASE")
    for arguments in ([gallery, "list"], [tmp_path / "new.db", "init"]):
        status, output, error = station("--gallery", *arguments)
        assert (status, output, "Set STATION_PASSPHRASE" in error) == (2, "", True)
    assert not (tmp_path / "new.db").exists()


def test_the_doctor_passes_a_sound_station_and_finds_a_changed_byte(station, gallery):
    status, output, _ = station("--gallery", gallery, "doctor", "--json")
    states = {check["subject"]: check["state"] for check in json.loads(output)}
    assert (status, list(states), states["gallery"]) == (0, ["models", "device", "cameras", "Qt", "gallery"], "ok")
    flip(gallery, gallery.stat().st_size // 2)
    status, _, error = station("--gallery", gallery, "doctor")
    assert (status, "damaged" in error) == (2, True)


def test_a_platform_plugin_that_cannot_load_gives_a_plain_message(gallery):
    broken = os.environ | {"QT_QPA_PLATFORM": "absent", "DISPLAY": ":none"}
    done = subprocess.run([sys.executable, "-m", "station", "--gallery", gallery], env=broken, capture_output=True)
    assert (done.returncode, b"platform plugin cannot load" in done.stderr) == (2, True)


def test_a_bad_image_is_refused_before_the_models_load(gallery):
    script = "import sys, atexit, station.cli; atexit.register(lambda: print(*sys.modules)); station.cli.main()"
    command = [sys.executable, "-c", script, "--gallery", gallery, "verify", "drawn-01", "--face", __file__]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "not an image" in done.stderr, "onnxruntime" in done.stdout.split()) == (2, True, False)


def test_the_demo_runs_without_a_display(tmp_path):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "STATION" not in name}
    done = subprocess.run(
        [sys.executable, "-m", "station", "demo"], cwd=tmp_path, env=bare, capture_output=True, text=True
    )
    outcomes = [line.strip() for line in done.stdout.splitlines() if line.startswith("    ")]

    assert done.returncode == 0, done.stderr
    starts = ["match: drawn-01", "no match", "no match", "match: drawn-02", "no match", "Could not capture"]
    starts += ["live: passed", "not live. The head did not turn", "not live. The turns did not follow"]
    assert [outcome[: len(start)] for outcome, start in zip(outcomes, starts, strict=True)] == starts
    with PIL.Image.open(tmp_path / "station-demo.png") as picture:
        assert (np.asarray(picture.convert("RGB")) == (0x17, 0x75, 0x3F)).all(axis=2).sum() > 5000


def test_the_commands_that_export_suggests_work(station, tmp_path):
    status, output, _ = station("demo", "--export", tmp_path / "out")
    commands = [line.split()[1:] for line in output.splitlines()[1:]]
    assert (status, [station(*command)[0] for command in commands]) == (0, [0, 0, 0, 0])
    assert station("demo", "--export", tmp_path / "out")[0] == 2


def test_help_and_list_import_neither_torch_nor_qt(gallery):
    script = "import sys, station.cli, station.desk as d; d.Desk.open(sys.argv[1], passphrase=sys.argv[2]).people()"
    script += "; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, gallery, PASSPHRASE], text=True).split()
    assert not {"torch", "PySide6", "galois", "onnxruntime"} & set(modules)
