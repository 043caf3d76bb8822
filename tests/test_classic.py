import csv
import json
import subprocess
import sys

import numpy as np
import pytest

from station.capture.manifest import read_manifest
from station.domain.traits import Trait, key, subsets
from station.errors import CaptureError, ModelError
from station.evaluation.matchers import Setup
from station.evaluation.rates import Curve, split_pairs
from station.papers.classic.curves import validation_curves
from station.papers.classic.fit_file import NAME
from station.papers.classic.opinion import COMBINED, SecondOpinion
from station.papers.loading import load_matcher
from station.papers.names import CLASSIC_MATCHERS
from station.runtime.model_files import ModelFiles
from station.synthetic.people import CAST

HEADER = "person,face,left,right"


@pytest.fixture(scope="module")
def setup():
    return Setup(ModelFiles(), "builtin")


@pytest.fixture(scope="module")
def rows(drawn):
    """Two rows of each of three people. The first lacks its face, and the third its eyes."""
    rows = [row for row in read_manifest(drawn / "manifest.csv")[:12] if row.line % 2]
    del rows[0].images[Trait.FACE], rows[2].images[Trait.LEFT], rows[2].images[Trait.RIGHT]
    return rows


@pytest.mark.parametrize("name", CLASSIC_MATCHERS)
def test_every_matcher_tells_drawn_people_apart_on_the_traits_that_they_share(name, setup, rows):
    distances = load_matcher(name, setup)(rows, tuple(Trait)).distances
    assert np.argwhere(np.isnan(distances)).tolist() == [[0, 2], [2, 0]]
    with_eyes = np.ix_([0, 1, 3, 4, 5], [0, 1, 3, 4, 5])
    assert Curve.of(*split_pairs(distances[with_eyes], np.array([0, 0, 1, 2, 2]))).eer == 0


def test_evaluate_takes_the_classic_matcher(station, drawn):
    status, output, _ = station(
        "evaluate", drawn / "manifest.csv", "--matcher", "classic", "--pack", "builtin", "--json"
    )
    report = json.loads(output)
    assert (status, report["eer"], report["fnmr"], report["failed_to_encode"]) == (0, 0, 0, 0)


@pytest.fixture(scope="module")
def visits(encoder):
    shots = ((CAST[0], 1), (CAST[0], 2), (CAST[0], 3), (CAST[1], 1))
    return [{trait: encoder.read(trait, image) for trait, image in one.visit(shot).items()} for one, shot in shots]


@pytest.mark.parametrize("traits", subsets(Trait), ids=key)
def test_the_second_opinion_knows_a_person_from_a_stranger(visits, traits):
    references = {trait: [visit[trait] for visit in visits[: 1 if trait is Trait.LEFT else 2]] for trait in Trait}
    adviser = SecondOpinion(ModelFiles())
    own, stranger = (adviser.compare(references, {trait: visit[trait] for trait in traits}) for visit in visits[2:])
    assert own.agrees_match is True
    assert stranger.agrees_match is False
    assert list(own.scores) == [COMBINED, *(trait.label.capitalize() for trait in traits)]
    assert all(0 < own.scores[label][0] < stranger.scores[label][0] < 1 for label in own.scores)


def test_the_second_opinion_needs_a_shared_trait(visits):
    with pytest.raises(CaptureError, match="no trait"):
        SecondOpinion(ModelFiles()).compare(
            {Trait.LEFT: [visits[0][Trait.LEFT]], Trait.FACE: []}, {Trait.FACE: visits[1][Trait.FACE]}
        )


def test_the_curves_are_whole_and_load_without_heavy_libraries():
    curves = {name: curve for name, (_, curve) in validation_curves(ModelFiles()).items()}
    assert curves["classic, combined"].eer <= curves["classic, left eye"].eer < curves["classic, face"].eer < 0.5
    for curve in curves.values():
        assert (curve.fmr[0], curve.fmr[-1], curve.fnmr[0], curve.fnmr[-1]) == (0, 1, 1, 0)
    script = (
        "import sys, station.evaluation.matchers, station.papers.classic.curves as c;"
        "c.validation_curves(c.ModelFiles()); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "sklearn", "scipy", "cv2"} & set(modules)


@pytest.mark.parametrize("content", [b"not a fit", b"\x02\0\0\0\0\0\0\0{}"])
def test_a_damaged_fit_is_refused(tmp_path, content):
    (tmp_path / NAME).write_bytes(content)
    with pytest.raises(ModelError, match="missing or damaged"):
        SecondOpinion(ModelFiles(tmp_path))


def manifest_of(folder, drawn, people, shots=3, traits=tuple(Trait)):
    path = folder / f"people-{people}-{shots}-{len(traits)}.csv"
    lines = [
        ",".join([person, *(f"{drawn}/drawn-0{person}/{trait}-{shot}.png" * (trait in traits) for trait in Trait)])
        for person in people
        for shot in range(1, shots + 1)
    ]
    path.write_text("\n".join([HEADER, *lines]))
    return path


def test_one_command_writes_the_papers_tables_and_figures(station, drawn, tmp_path, monkeypatch):
    monkeypatch.setattr("station.papers.classic.protocol.REPEATS", 2)
    out = tmp_path / "out"
    manifest = manifest_of(tmp_path, drawn, "1234", shots=4)
    status, output, _ = station("classic-tables", manifest, "--out", out, "--segmenter", "hough", "--deep", "mdhnd")
    assert status == 0
    assert (out / "tables.md").read_text(encoding="utf-8") == output
    assert all(f"## Table {number}." in output for number in range(2, 8))
    assert "4 genuine and 4 impostor claims" in output
    perfect = "0.00 ± 0.00 | 100.00 ± 0.00"
    assert f"| combined scheme, both eyes | {perfect} | {perfect} | 0.27 ± 0.41 | 98.93 ± 1.11 |" in output
    assert f"| decision level, both eyes | {perfect} |\n" in output.partition("scores of mdhnd")[2]
    assert len([path for path in out.glob("figure-*.png") if path.read_bytes().startswith(b"\x89PNG")]) == 4
    with (out / "thresholds-as-written.csv").open() as file:
        assert {len(row) for row in csv.reader(file)} == {1 + 6}


@pytest.mark.parametrize(
    ("tested", "validation", "words"),
    [
        (("123",), None, "too small"),
        (("12", 2), ("34",), "too small"),
        (("1234", 3, (Trait.LEFT,)), None, "lacks faces or eyes"),
        (("12",), ("34", 3, (Trait.FACE, Trait.LEFT)), "no right eye"),
        (("12",), ("23",), "among both"),
        (("19",), ("34",), "there is no file"),
        (("12", 1501), ("34",), "more than 3,000 rows"),
    ],
)
def test_unfit_manifests_are_refused_before_any_work(station, drawn, tmp_path, tested, validation, words):
    options = ["--validation", manifest_of(tmp_path, drawn, *validation)] if validation else []
    status, _, errors = station(
        "classic-tables", manifest_of(tmp_path, drawn, *tested), "--out", tmp_path / "o", *options
    )
    assert (status, errors.count("\n")) == (2, 1)
    assert words in errors
    assert not (tmp_path / "o").exists()


def test_a_file_is_no_folder_for_the_tables(station, drawn):
    status, _, errors = station("classic-tables", drawn / "manifest.csv", "--out", drawn / "manifest.csv")
    assert status == 2
    assert "Name a folder" in errors
