"""HR's list, this week and next."""

import json
import shutil
import zipfile
from datetime import date, datetime, timedelta

import openpyxl
import PIL.Image
import pytest

from station.capture.dates import DateColumn
from station.capture.images import iris_record
from station.capture.manifest import read_manifest
from station.desk import Desk
from station.domain.reasons import Reason
from station.domain.traits import Trait
from station.errors import ConsentError, InputError
from station.gallery.keyring import Keyring, key_file
from station.support import clock
from station.synthetic.people import CAST

HEADER = "Employee ID,First Name,Last Name,Department,End Date,Status,Photo"
WEEK_ONE = (
    "004001,José,Example,Stores,,Active,photos\\3.png",
    "004002,Zoë,Example,Büro,30/06/2066,Active,",
    "004003,Søren,Example,Stores,30/11/2020,Leaver,photos\\4.png",
)


@pytest.fixture
def staff(drawn, tmp_path):
    """Writes a list beside photos/N.png, the faces of the drawn people. The first two are enrolled already."""
    (tmp_path / "photos").mkdir()
    for number in range(1, 5):
        shutil.copy(drawn / f"drawn-0{number}" / "face-1.png", tmp_path / "photos" / f"{number}.png")
    PIL.Image.new("L", (640, 480)).save(tmp_path / "photos" / "blank.png")

    def write(*lines, header=HEADER, delimiter=",", encoding="utf-8"):
        text = "\r\n".join((header, *lines)).replace(",", delimiter)
        (tmp_path / "staff.csv").write_bytes(text.encode(encoding))
        return tmp_path / "staff.csv"

    return write


@pytest.fixture
def listed(desk, staff):
    """A desk that has imported week one, without the photos."""
    assert not desk.import_people(staff(*WEEK_ONE), columns={"face": ""}).refused
    return desk


def workbook(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in book.active["A"]:
        cell.number_format = "000000"
    book.save(path)
    return path


def last_day(person):
    return person.access.until and clock.local(person.access.until)[:10]


def files_of(gallery):
    return gallery.read_bytes(), key_file(gallery).read_bytes()


@pytest.mark.parametrize("saved_as", ["windows", "unicode", "xlsx"])
def test_each_of_excels_files_gives_the_same_people(desk, staff, tmp_path, saved_as):
    if saved_as == "xlsx":
        rows = [line.split(",") for line in WEEK_ONE]
        rows[0][0], rows[1][4], rows[2][4] = 4001, date(2066, 6, 30), date(2020, 11, 30)
        path = workbook(tmp_path / "staff.xlsx", ["Staff list"], [], HEADER.split(","), *rows)
    elif saved_as == "windows":
        path = staff(*(line.replace("/", ".") for line in WEEK_ONE), delimiter=";", encoding="cp1252")
    else:
        path = staff(*WEEK_ONE, delimiter="\t", encoding="utf-16")
    report = desk.import_people(path, consent=True)
    assert (report.refused, report.enrolled, len(report.added)) == ({}, ["004001"], 3)
    assert [
        (one.id, one.name, one.organisation, last_day(one), one.access.hindrance, one.samples, one.consent.given)
        for one in desk.people("0040")
    ] == [
        ("004001", "José Example", "Stores", "", None, {"face": 1}, True),
        ("004002", "Zoë Example", "Büro", "2066-06-30", None, {}, False),
        ("004003", "Søren Example", "Stores", "2020-11-30", Reason.ACCESS_ENDED, {}, False),
    ]


def test_a_manifest_may_be_a_workbook_and_its_other_columns_do_not_matter(tmp_path):
    path = workbook(tmp_path / "m.xlsx", ["person", "left", "status", "status"], [7, "a.png", "blurred", "?"])
    assert [(row.person, row.images) for row in read_manifest(path)] == [("000007", {"left": tmp_path / "a.png"})]


def test_the_same_list_changes_and_logs_nothing_a_week_later(desk, staff, gallery, later):
    path = staff(*WEEK_ONE, "004004,Inès,Example,,,Leaver,")
    desk.import_people(path, consent=True)
    later(days=7)
    before = files_of(gallery)
    report = desk.import_people(path, consent=True)
    assert (len(report.unchanged), report.updated, files_of(gallery) == before) == (4, [], True)


def test_next_weeks_list_updates_people_and_only_reports_the_missing(listed, staff):
    listed.records.bar("004002", "Under inquiry")
    report = listed.import_people(staff("004002,Zoë,Sample,Stores,2070-01-31,Active,"))
    zoe = listed.person("004002")
    assert (zoe.name, zoe.organisation, last_day(zoe)) == ("Zoë Sample", "Stores", "2070-01-31")
    assert (zoe.access.bar, "Stores (was Büro)" in report.updated[0].what) == ("Under inquiry", True)
    assert [one.id for one in report.missing] == ["004001", "drawn-01", "drawn-02"]
    assert listed.person("004001").access.hindrance is None


def test_an_absent_column_keeps_what_an_empty_cell_clears(listed, staff):
    assert listed.import_people(staff("004002,Zoë Example", header="Staff #,Name")).unchanged == ["004002"]
    assert listed.import_people(staff("004002,Example", header="Staff #,Surname")).unchanged == ["004002"]
    listed.import_people(staff("004002,,,", "004003,,,", header="Staff #,Name,Dept,End date (DD/MM/YYYY)"))
    zoe, leaver = listed.person("004002"), listed.person("004003")
    assert (zoe.name, zoe.organisation, last_day(zoe), last_day(leaver)) == ("Zoë Example", "", "", "2020-11-30")
    listed.import_people(staff("004003,Søren,Example,Stores,,Active,"))
    assert listed.person("004003").access.hindrance is None


@pytest.mark.parametrize("cells", [",Terminated", "30/06/2066,Leaver", "2021-01-31,", "2021-01-31,Active"])
def test_a_leaver_loses_access_and_a_restore_does_not_give_it_back(listed, staff, cells):
    listed.import_people(staff(f"004001,José,Example,Stores,{cells},photos/3.png"), consent=True)
    jose = listed.person("004001")
    assert (jose.access.hindrance, jose.samples) == (Reason.ACCESS_ENDED, {})
    assert listed.gallery.keyring.access[jose.key] == ("", jose.access.until, False)


def test_a_starter_waits_for_their_day(desk, staff):
    soon = clock.today() + timedelta(9)
    desk.import_people(staff(f"1,Ann,{soon},31/12/9999", "2,Ben,1969-05-20,n/a", header="ID,Name,Start Date,Until"))
    assert [desk.person(one).access.hindrance for one in "12"] == [Reason.ACCESS_NOT_BEGUN, None]


@pytest.mark.parametrize("dry_run", [True, False])
def test_an_operator_is_told_whose_access_takes_a_supervisor(listed, operator_desk, staff, dry_run):
    path = staff("004002,Zoë,Example,Büro,2070-01-31,Active,", "004001,José,Example,Stores,2070-01-31,Active,")
    report = operator_desk.import_people(path, dry_run=dry_run)
    assert (report.need_supervisor, [one.id for one in report.updated]) == (["004002"], ["004001"])
    assert ("Zoë Example" in report.refused["Line 2"], last_day(listed.person("004002"))) == (True, "2066-06-30")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("4001,Joe,Bloggs,,,,", "leading zeros"),
        ("004001,Maria,Example,,,,", "is that of José Example"),
        ("004001,Zoë,Example,,,Leaver,", "is that of José Example"),
        ("V0001,Ann,Example,,,,", "visitor"),
        ("4.00E+11,Ann,Example,,,,", "rounded"),
        (",Ann,Example,,,,", "id is missing"),
        ("9,Ann,Example,,03/04/2066,,", "3 April 2066"),
        ("9,Ann,Example,,49856,,", "Format the column as dates"),
        ("9,Ann,Example,,soon,,", "not a date"),
        ("9,Ann,Example,,#N/A,,", "formula"),
        ("9,Ann,Example,,,Seconded,", "'Seconded' is not known"),
        ("9,Ann,Example,,,Active,\r\n9,Ann,Example,,,Leaver,", "differ in the column 'Status'"),
        ("9,Ann,Example,,,,photos/1.png", "enrolled already"),
        ("drawn-02,,,Stores,,,photos/4.png", "do not match"),
        ("Total,3,,,,,", "neither a name nor a photo"),
    ],
)
def test_a_doubtful_row_is_refused_by_name_and_changes_nobody(listed, staff, line, cause):
    listed.records.register()
    before, report = listed.people(), listed.import_people(staff(line), consent=True)
    assert cause in report.refused["Line 2"]
    assert all(part in report.refused["Line 2"] for part in line.split(",")[:2])
    assert listed.people() == before


def test_a_list_that_lost_its_zeros_finds_people_by_name_and_makes_nobody_twice(listed, staff):
    report = listed.import_people(staff("4001,José,Example,Stores,,Leaver,", "4009,Ann,Example,,,Active,"))
    assert ([one.id for one in report.updated], report.added) == (["004001"], [])
    assert "004009" in report.refused["Line 3"]


def test_an_erased_person_comes_back_only_when_asked_for(listed, staff):
    listed.erase("004002")
    for line in (WEEK_ONE[1][2:], WEEK_ONE[1]):
        report = listed.import_people(path := staff(line))
        assert (len(report.erased), report.added, report.refused) == (1, [], {})
    assert [one.id for one in listed.import_people(path, allow_erased=True).added] == ["004002"]


def test_an_exports_guard_of_the_zeros_is_no_part_of_the_id(desk, staff):
    report = desk.import_people(staff('="007",Ann', "'008,Ben", header="ID,Name"))
    assert [one.id for one in report.added] == ["007", "008"]


def test_an_erasure_holds_when_the_list_regains_its_zeros(desk, staff):
    desk.import_people(staff("7,Ann", header="ID,Name"))
    desk.erase("7")
    assert desk.import_people(staff("007,Ann", header="ID,Name")).erased == ["007"]


def test_a_list_of_ids_names_and_photos_is_a_staff_list(desk, staff):
    report = desk.import_people(staff("9,Ann,photos/blank.png", header="Staff no,Name,Photo"), consent=True)
    assert ([one.id for one in report.added], len(report.missing)) == (["9"], 2)


def test_a_poor_photo_keeps_nobody_off_the_list(desk, staff):
    report = desk.import_people(staff("9,Ann,Example,,2066-06-30,,photos/blank.png"), consent=True)
    assert ("Ann Example" in report.refused["Line 2"], last_day(desk.person("9"))) == (True, "2066-06-30")


def test_photos_need_consent_before_anything_is_changed(desk, staff):
    with pytest.raises(ConsentError):
        desk.import_people(staff(*WEEK_ONE))
    assert desk.count_people() == 2


def test_a_dry_run_changes_nothing_and_says_what_the_import_then_does(desk, staff, gallery, drawn):
    shutil.copy(drawn / "drawn-03" / "face-2.png", staff().parent / "again.png")
    more = ("5,Twin,,,,,again.png", "6,Known,,,,,photos/1.png", "7,Poor,,,,,photos/blank.png")
    path = staff(*WEEK_ONE, *more, "drawn-02,,,Stores,,,photos/4.png")
    before, tried = files_of(gallery), desk.import_people(path, dry_run=True)
    assert (files_of(gallery) == before, len(tried.refused), "'004001'" in tried.refused["Line 5"]) == (True, 4, True)
    assert tried.as_json() == desk.import_people(path, consent=True).as_json() | {"dry_run": True}


def test_the_command_maps_columns_and_makes_no_gallery_for_nothing(station, staff, tmp_path):
    path = staff("007,Ann,03/04/2066", header="Matr.,Naam,Tot")
    command = ["--gallery", tmp_path / "new" / "g.db", "import", path, "--json"]
    columns = [word for pair in ("person=matr.", "name=Naam", "until=Tot") for word in ("--column", pair)]
    for words, cause in (
        ([], "--column person="),
        (["--column", "id=Tot"], "no field"),
        (["--column", "x"], "=HEADER"),
    ):
        status, output, errors = station(*command, *words)
        assert (status, cause in output + errors) == (2, True)
    status, output, _ = station(*command, *columns, "--dates", "mdy", "--dry-run")
    assert (status, "2066-03-04" in json.loads(output)["added"][0]["what"]) == (0, True)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("column", "day"),
    [
        (["03/04/2066", "30/06/2066"], date(2066, 4, 3)),
        (["03/04/2066", "6/30/2066 12:00 AM"], date(2066, 3, 4)),
        (["03.04.30", "30.06.36"], date(2030, 4, 3)),
        (["04/04/2066"], date(2066, 4, 4)),
        (["2066/04/03"], date(2066, 4, 3)),
        (["03-Apr-30"], date(2030, 4, 3)),
        (["Saturday, April 3rd, 2066"], date(2066, 4, 3)),
        (["30/06/2066 5:30 pm"], datetime(2066, 6, 30, 17, 30)),
        (["03/04/2066", "2066-06-30", "30 June 2066"], None),
        (["03/04/2066", "30/06/2066", "06/30/2066"], None),
        (["30/11/26"], None),
    ],
)
def test_only_its_own_column_settles_a_dates_order(column, day):
    if day:
        assert DateColumn(column, None).read(column[0]) == day
    else:
        with pytest.raises(InputError, match="could be"):
            DateColumn(column, None).read(column[0])


def test_a_folder_of_photos_named_by_id_works_alone_or_after_the_list(listed, drawn, tmp_path):
    (folder := tmp_path / "badges").mkdir()
    names = {"004001.jpg": 3, "900 (2).png": 4, "004003.jpg": 4, "4002.jpg": 4, "004002 Zoë.jpg": 4, "IMG_7.jpg": 4}
    for name, number in names.items():
        PIL.Image.open(drawn / f"drawn-0{number}" / "face-1.png").save(folder / name)
    for name, trait in (("004001.iso", Trait.RIGHT), ("900_right.iso", Trait.LEFT)):
        (folder / name).write_bytes(iris_record(CAST[2 + name.startswith("9")].photograph(trait, 1), trait))
    report = listed.import_people(folder, consent=True)
    assert (sorted(report.refused), list(report.ignored)) == (
        ["004002 Zoë.jpg", "4002.jpg", "IMG_7.jpg"],
        ["004003.jpg"],
    )
    assert [listed.person(one).traits for one in ("004001", "900", "004003")] == [
        ("face", "right"),
        ("face", "left"),
        (),
    ]
    assert (listed.person("004001").name, report.missing) == ("José Example", [])


@pytest.mark.parametrize(
    "rows",
    [b" " * 41_000_000, b'<row r="999999999999"/>', b'<row><c r="XFD1"><v>1</v></c></row>' * 999],
    ids=["packed", "long", "wide"],
)
def test_a_workbook_that_holds_too_much_is_refused(desk, tmp_path, monkeypatch, rows):
    monkeypatch.setattr("station.capture.workbooks.MAX_CELLS", 50_000)
    with (
        zipfile.ZipFile(workbook(tmp_path / "small.xlsx", ["ID", "Name"])) as small,
        zipfile.ZipFile(tmp_path / "large.xlsx", "w", zipfile.ZIP_DEFLATED) as large,
    ):
        for name in small.namelist():
            large.writestr(name, small.read(name).replace(b"</sheetData>", rows + b"</sheetData>"))
    with pytest.raises(InputError, match="holds too much"):
        desk.import_people(tmp_path / "large.xlsx")


def test_many_leavers_rewrite_the_key_file_once(desk, staff, monkeypatch, session, engines):
    desk.import_people(staff(*(f"{number},Ann,Example,,,Active," for number in range(1, 60))))
    written, write = [], Keyring.write
    monkeypatch.setattr(Keyring, "write", lambda *given: written.append(write(*given)))
    desk.import_people(staff(*(f"{number},Ann,Example,,,Leaver," for number in range(1, 60))))
    with Desk(session, engines) as again:
        assert (len(written), len(again.gallery.keyring.access), again.admin.check_audit() > 0) == (1, 59, True)
