import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from station.capture.images import to_png
from station.capture.manifest import read_manifest
from station.domain.traits import Trait
from station.mdhnd.calibration import Calibration
from station.mdhnd.codes import CODES
from station.mdhnd.decoder import CyclicDecoder
from station.papers.mdhnd.network import DeepHash
from station.papers.mdhnd.variants import VARIANTS, Fusion
from station.runtime.model_files import ModelFiles
from station.support import assets
from station.support.progress import silent
from station.synthetic.people import DrawnPerson
from station.training import site, step1, step2
from station.training.cohort import read_cohort
from station.training.desk_model import is_worse
from station.training.step3 import joint_loss


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """The fewest people that training takes, each with two rows of the face and the left eye."""
    folder, lines = tmp_path_factory.mktemp("site"), ["person,face,left"]
    for person in map(DrawnPerson, range(101, 101 + site.LEAST_PEOPLE)):
        for shot in (1, 2):
            names = {trait: f"{person.id}-{trait}-{shot}.png" for trait in (Trait.FACE, Trait.LEFT)}
            for trait, name in names.items():
                (folder / name).write_bytes(to_png(person.photograph(trait, shot)))
            lines.append(",".join([person.id, *names.values()]))
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


@pytest.fixture(scope="module")
def variants(manifest):
    """The three steps, end to end, for concatenation on the shortest code."""
    request = site.TrainingRequest(manifest, manifest.parent / "variants", ModelFiles(), "builtin", ("mdhnd-fca-63",))
    return request.out, site.train(replace(request, networks=True, effort=0.15))


def test_each_of_the_three_steps_lowers_its_loss(variants):
    folder, journal = variants
    stages = [stage for notes in journal.values() for stage in notes.get("stages", ())]

    assert journal["data"]["people"] == {"step1": 15, "steps2and3": 5, "held_out": 10}
    assert [stage["name"].partition(" ")[2] for stage in stages] == [
        "on frozen networks",
        "end to end",
        "on a Gaussian channel",
        "decoder on biometric codes",
        "jointly",
    ]
    assert [stage["name"] for stage in stages if stage["loss"][1] >= stage["loss"][0]] == []
    assert journal["mdhnd-fca-63"]["step2"]["samples_decoded"] > 0.5
    assert json.loads((folder / "training.json").read_text()).keys() == journal.keys()
    assert not (folder / site.UNFINISHED).exists()


def test_the_gradient_of_step_3_reaches_the_first_layer_of_both_networks(variants, manifest, encoder, tmp_path):
    module, decoder = DeepHash(Fusion.FCA, 63).eval(), CyclicDecoder(CODES["63"])
    module.load_state_dict(before := load_file(variants[0] / "mdh-fca-63.safetensors"))
    decoder.load_state_dict(load_file(variants[0] / "nnd-63.safetensors"))
    cohort = read_cohort("few", encoder, read_manifest(manifest)[:4], silent)
    values = module.likelihoods(*cohort.paired()).detach().numpy()
    labels, _ = step2.ground_truth(decoder.code, values, cohort.subjects)
    joint_loss(module, module.networks, decoder, cohort, labels, np.arange(4)).backward()

    after = load_file(variants[0] / "mdhnd-fca-63.safetensors")
    for first in ("networks.face.stem.conv.weight", "networks.iris.layers.0.conv.weight"):
        assert module.get_parameter(first).grad.abs().max() > 1e-6
        assert not torch.equal(after[f"0.{first}"], before[first])


def test_step_2_takes_the_most_common_codeword_and_reports_how_many_decode():
    code, random = CyclicDecoder.untrained(CODES["511"]).code, np.random.default_rng(0)
    usual, odd = code.encode(random.integers(0, 2, (2, 376)))
    values = np.vstack([1 - 2.0 * np.array([odd, usual, usual]), random.standard_normal((2, 511))])
    values[1, :9] *= -1
    labels, decoded = step2.ground_truth(code, values, np.array([0, 0, 0, 1, 1]))

    assert (labels[:3] == usual).all() and (labels[3] == labels[4]).all()
    assert not (labels.astype(int) @ code.parity_checks.T % 2).any()
    assert decoded == step2.Yield(samples_decoded=0.6, subjects_decoded=0.5, samples_at_label=0.4)


def test_the_losses_of_step_1_favour_binary_balanced_codes():
    good = torch.tensor([[1.0, -1], [-1, 1]])
    assert (step1.quantisation_loss(good), step1.quantisation_loss(good / 2)) == (-1, -0.25)
    assert [step1.balance_loss(codes) for codes in (good, good[[0, 0]], good[:, [0, 0]])] == [0, 1, 1]


def test_every_row_of_the_tables_is_measured_and_drawn(station, manifest, drawn, tmp_path):
    names = [name for name, variant in VARIANTS.items() if variant.code is CODES["ldpc"]]
    options = [word for name in names for word in ("--matcher", name)]
    assert station("train", manifest, "--out", tmp_path / "m", "--effort", 0.03, *options)[0] == 0
    status, text, _ = station("--models", tmp_path / "m", "mdhnd-tables", drawn / "manifest.csv", "--out", tmp_path)
    reports = json.loads((tmp_path / "reports.json").read_text())

    assert (status, text) == (0, (tmp_path / "tables.md").read_text())
    assert [name for name in names if reports[name]["eer"] > 0.2] == []
    assert f"| MDHND-BLA {'| not trained ' * 4}| {reports['mdhnd-bla-ldpc']['eer']:.2%} |" in text
    assert (tmp_path / "figure-4.png").read_bytes().startswith(b"\x89PNG")

    command = "--models", tmp_path / "m", "evaluate", drawn / "manifest.csv", "--matcher", "mdhnd-bla-ldpc"
    figures = "--roc", tmp_path / "roc.svg", "--cmc", tmp_path / "cmc.png"
    report = json.loads(station(*command, "--json", *figures)[1])
    assert (report["eer"], report["threshold"]) == (reports["mdhnd-bla-ldpc"]["eer"], None)
    assert (report["probes"], len(report["cmc"]), report["cmc"][0]) == (12, 4, report["rank1"])
    assert "False accept rate" in (tmp_path / "roc.svg").read_text() and (tmp_path / "cmc.png").exists()
    assert "needs the face and an eye" in station(*command, "--traits", "face")[2]


def test_an_interrupted_run_resumes_to_a_folder_that_the_desk_loads(station, manifest, drawn, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    out = tmp_path / "site"
    command = "train", manifest, "--out", out, "--pack", "builtin", "--effort", 0.03
    with monkeypatch.context() as patch:
        patch.setattr("station.training.desk_model.tune", interrupt)
        assert station(*command)[0] == 2
    assert [path.name for path in out.iterdir()] == [site.UNFINISHED]
    assert {path.suffix for path in out.rglob("*") if path.is_file()} <= {"", ".json", ".safetensors"}
    assert "other data or options" in station(*command, "--networks")[2]

    monkeypatch.setattr("station.training.desk_model.learn_hash", interrupt)
    monkeypatch.setattr("station.training.desk_model.is_worse", lambda *_: True)
    status, output, _ = station(*command)
    assert (status, "worse than the shipped model" in output) == (0, True)
    assert "not empty" in station(*command)[2]

    new, shipped = (Calibration.load(folder / "calibration-builtin.json") for folder in (out, assets.MODELS))
    assert new.weights != shipped.weights
    for name, tails in shipped.tails.items():
        assert (np.array(new.tails[name]) >= np.array(tails) - 1e-9).all()
    report = json.loads(station("--models", out, "evaluate", drawn / "manifest.csv", "--pack", "builtin", "--json")[1])
    assert report["fmr"] == 0 and report["fnmr"] < 0.1


def test_what_counts_as_worse():
    before = {"eer": 0.01, "fmr": 0.001, "fnmr": 0.02}
    changes = {}, {"fmr": 0, "fnmr": 0.03}, {"fnmr": 0.03}, {"fmr": 0.002, "fnmr": 0}, {"eer": 0.02}
    assert [is_worse(before, before | change) for change in changes] == [False, False, True, True, True]


def test_bad_requests_are_refused_in_one_line_and_leave_nothing(station, manifest, drawn, tmp_path):
    missing, blank, out = manifest.with_name("missing.csv"), tmp_path / "blank.csv", tmp_path / "out"
    missing.write_text(manifest.read_text().replace("drawn-110-left-2", "gone"))
    blank.write_text("person,face,left\n" + "".join(f"p{row // 2},{row}.png,{row}.png\n" for row in range(60)))
    for row in range(60):
        (tmp_path / f"{row}.png").write_text("not an image")
    train = "train", "--out", out
    for arguments, cause in (
        ([*train, drawn / "manifest.csv"], "Too little data"),
        ([*train, blank], "usable training images show 0"),
        ([*train, missing], "gone.png"),
        ([*train, manifest, "--validation", manifest], "held out for validation"),
        ([*train, manifest, "--matcher", "classic"], "classic is not"),
        ([*train, manifest, "--effort", "nan"], "above 0"),
        ([*train, manifest, "--networks", "--pack", "opencv"], "builtin pack"),
        (["evaluate", manifest, "--matcher", "mdhnd-bla-512"], "Try mdhnd-bla-511"),
        (["evaluate", manifest, "--matcher", "mdhnd-bla-511"], "station train"),
        (["evaluate", manifest, "--roc", "curve.doc"], ".png or .svg"),
        (["mdhnd-tables", manifest, "--out", out], "--matcher paper"),
        (["mdhnd-tables", manifest, "--out", out, "--traits", "left"], "the face and an eye"),
    ):
        status, output, error = station(*arguments)
        assert (status, output, error.count("\n")) == (2, "", 1), arguments
        assert cause in error
        assert not list(out.glob("*"))
