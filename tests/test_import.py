"""What an import is offered is enrolled, or the report says why not."""

import json
import shutil
from datetime import timedelta

import PIL.Image
import pytest

from station.domain.traits import Trait
from station.support import clock
from station.synthetic.people import CAST

ONE, _, NEW, OTHER = CAST[:4]


@pytest.fixture
def manifest(drawn, tmp_path):
    """Cells such as `3/left-1` stand for a drawn person's image."""
    PIL.Image.new("L", (640, 480)).save(tmp_path / "blank.png")

    def write(*lines):
        cells = [[f"{drawn}/drawn-0{cell}.png" if "/" in cell else cell for cell in line.split(",")] for line in lines]
        (tmp_path / "m.csv").write_text("\n".join(map(",".join, cells)), encoding="utf-8")
        return tmp_path / "m.csv"

    return write


@pytest.fixture
def folder(drawn, tmp_path):
    def fill(files):
        for place, source in files.items():
            (tmp_path / "in" / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(drawn / (f"drawn-0{source}.png" if source else "manifest.csv"), tmp_path / "in" / place)
        return tmp_path / "in"

    return fill


@pytest.mark.parametrize("header", ["face,left eye,Right-Iris", "Face photo,LeftEye,iris_R"])
def test_usual_names_of_the_columns_are_understood(desk, manifest, header):
    report = desk.import_people(manifest(f"person,{header}", "a,3/face-1,3/left-1,3/right-1"), consent=True)
    assert (desk.person("a").traits, report.refused) == (tuple(Trait), {})


def test_a_column_of_images_that_is_not_read_refuses_whoever_lacks_a_trait(station, gallery, desk, manifest):
    path = manifest("person,face,oeil gauche,room", "a,3/face-1,3/left-1,Stores", "b,4/face-1,,Stores")
    status, output, _ = station("--gallery", gallery, "import", path, "--consent")
    assert (status, [one.id for one in desk.people()][:-2]) == (2, ["b"])
    for said in ("Column 'oeil gauche' was not read", "Column 'room', ignored", "  Face: 1", "often refuses"):
        assert said in output


@pytest.mark.parametrize(
    "rows", [["a,3/face-1,,", "a,,blank.png,gone.png"], ["a,3/face-1,blank.png,gone.png"]], ids=["two rows", "one"]
)
def test_eyes_that_fail_refuse_the_person_unless_the_exception_is_recorded(station, gallery, desk, manifest, rows):
    command = ["--gallery", gallery, "import", manifest("person,face,left,right", *rows), "--consent", "--json"]
    status, output, _ = station(*command)
    assert (status, json.loads(output)["enrolled"], "--allow-partial" in output) == (2, [], True)
    status, output, _ = station(*command, "--allow-partial")
    assert (status, json.loads(output)["traits"], len(json.loads(output)["excepted"])) == (0, {"face": 1}, 1)
    assert desk.person("a").exceptions == dict.fromkeys(("left", "right"), "no usable sample in the import")


def test_a_row_without_an_image_stops_no_other(desk, manifest):
    report = desk.import_people(manifest("person,left", "a,", "b,3/left-1"), consent=True)
    assert (report.enrolled, list(report.refused)) == (["b"], ["Line 2"])


def test_a_row_unlike_most_others_is_left_out_and_is_no_attempt_on_a_second_run(desk, manifest):
    path = manifest("person,left", "a,3/left-1", "a,4/left-1", "a,3/left-2", "b,4/right-1", "b,3/right-1")
    for _ in range(2):
        report = desk.import_people(path, consent=True)
        assert (report.enrolled, list(report.refused)) == (["a"], ["Line 3", "Line 5", "Line 6"])
    assert (desk.person("a").samples, desk.attempts()) == ({"left": 2}, [])


def test_a_new_import_does_not_stretch_a_shortened_consent(desk, manifest):
    soon = desk.renew_consent(ONE.id, desk.take_consent(clock.today() + timedelta(3))).consent.until
    desk.import_people(manifest("person,left", f"{ONE.id},1/left-4"), consent=True)
    assert (desk.person(ONE.id).samples["left"], desk.person(ONE.id).consent.until) == (4, soon)


def test_a_folder_is_read_whole_and_every_other_file_but_litter_is_listed(desk, folder, drawn, tmp_path):
    litter = dict.fromkeys(("a/Thumbs.db", ".DS_Store", "a/._left", "__MACOSX/a/left.png"))
    path = folder({"a/face.jfif": "3/face-1", "a/left": "3/left-1", "a/notes.txt": None, "list.csv": None} | litter)
    for name, shot in (("right.gif", 1), ("right.avif", 2)):
        PIL.Image.fromarray(NEW.photograph(Trait.RIGHT, shot)).save(path / "a" / name)
    (path / "b").symlink_to(drawn / OTHER.id)
    (path / "loop").symlink_to(path)
    (path / "broken").symlink_to(tmp_path / "gone")
    report = desk.import_people(path, consent=True)
    assert [desk.person(one).samples for one in "ab"] == [{"face": 1, "left": 1, "right": 2}, dict.fromkeys(Trait, 4)]
    assert (list(report.ignored), list(report.refused)) == (["a/notes.txt", "list.csv"], ["broken", "loop"])


@pytest.mark.parametrize("other", [{"a/eye-1.png": "3/left-1"}, {"a/left.dcm": None}], ids=["unclear", "unreadable"])
def test_a_file_that_may_be_an_eye_leaves_no_face_only_record(desk, folder, other):
    report = desk.import_people(folder({"a/face.png": "3/face-1"} | other), consent=True)
    assert (report.enrolled, "was not read" in report.refused["a/face.png"]) == ([], True)


@pytest.mark.parametrize(
    ("files", "enrolled"),
    [
        ({"staff/a/face.png": "3/face-1", "staff/b/left.png": "4/left-1"}, []),
        ({"staff/a/left.png": "3/left-1", "staff/a/left-2.png": "3/left-2", "staff/b/left.png": "4/left-1"}, []),
        ({"left/left-1.png": "3/left-1", "right/right-1.png": "3/right-1"}, []),
        ({"a/may/left.png": "3/left-1", "a/june/left.png": "3/left-2", "a/june/face.png": "3/face-1"}, ["a"]),
        ({"a/iris/L/1.png": "3/left-1", "a/face/1.png": "3/face-1"}, ["a"]),
    ],
    ids=["too high", "too high, one trait", "too low", "sittings", "sorted by kind"],
)
def test_a_folder_at_the_wrong_level_merges_nobody(desk, folder, files, enrolled):
    report = desk.import_people(folder(files), consent=True)
    assert (report.enrolled, len(report.refused)) == (enrolled, 0 if enrolled else len(files))
