import hashlib
import re
import subprocess
import sys
import warnings

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from helpers import PASSPHRASE
from pretend import pretend_gpu
from safetensors.numpy import save_file

from station.desk import Desk
from station.domain.traits import Trait
from station.errors import DamagedWeightsError
from station.pipeline.face.align import core
from station.pipeline.face.opencv_pack import LEAST_SCORE, SFace, YuNet
from station.runtime import hardware, networks
from station.runtime.interpreter import interpreted
from station.runtime.model_files import SFACE, YUNET
from station.runtime.network import Graph, Network
from station.runtime.own import own_network, read_weights
from station.runtime.plain_graph import for_the_cpu, plain_graph
from station.runtime.published import PREPARED, published_network
from station.support import assets
from station.synthetic.people import CAST
from station.training.graphs import GRAPHS

WEIGHTS = {"face-proposer": "face-detector", "face-refiner": "face-detector"} | {
    f"hashing-{trait}": "hashing" for trait in Trait
}


def tiny_model(node, weights=""):
    graph = f"g (float[N] x) => (float[N] y) {weights} {{y = {node}}}"
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}')


@pytest.mark.parametrize("name", GRAPHS)
def test_each_exported_graph_computes_what_its_torch_module_does(name):
    graph, random = GRAPHS[name], np.random.default_rng(0)
    path = assets.MODELS / f"{WEIGHTS.get(name, name)}.safetensors"
    # Another batch and other sides than those of the export.
    inputs = [random.random((3, *(side if side > 0 else 32 - side for side in shape))) for shape in graph.inputs]
    inputs = [8 * inputs[0] - 1, inputs[1] < 0.02] if name == "decoder" else [255 * one for one in inputs]
    expected = networks.on_arrays(graph.function(networks.load(graph.module(), path)))(*inputs)
    for ours, theirs in zip(own_network(name, path, lambda: GRAPHS)(*inputs), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=5e-3 + 1e-6 * np.abs(theirs).max(), rtol=1e-3)


@pytest.mark.parametrize("file", [YUNET, SFACE], ids=["YuNet", "SFace"])
def test_a_published_graph_gives_the_same_in_torch(opencv_models, file):
    path = opencv_models / file.name
    faces = np.stack(
        [cv2.resize(one.photograph(Trait.FACE, 1), (112, 112) if file is SFACE else (96, 128)) for one in CAST[:2]]
    )
    images = faces.transpose(0, 3, 1, 2)
    expected = interpreted(plain_graph(path))(images)
    for ours, theirs in zip(published_network(path)(images), expected, strict=True):
        assert len(ours) == 2
        np.testing.assert_allclose(ours, theirs.cpu(), atol=1e-3)


def test_sface_equals_the_published_graph(opencv_models, encoder):
    faces = np.stack([core(encoder.read(Trait.FACE, one.photograph(Trait.FACE, 1)).crop) for one in CAST[:2]])
    model = onnx.load(opencv_models / SFACE.name)
    del model.graph.input[1:]
    session = onnxruntime.InferenceSession(model.SerializeToString())
    expected = [session.run(None, {"data": face.transpose(2, 0, 1)[None].astype(np.float32)})[0][0] for face in faces]

    (ours,) = SFace(opencv_models / SFACE.name)(faces)
    np.testing.assert_allclose(ours, expected / np.linalg.norm(expected, axis=1, keepdims=True), atol=1e-4)


def test_yunet_finds_what_opencv_finds(opencv_models):
    frame = np.hstack([cv2.resize(one.photograph(Trait.FACE, 1), (128, 128)) for one in CAST[:2]])
    theirs = cv2.FaceDetectorYN.create(str(opencv_models / YUNET.name), "", (256, 128), LEAST_SCORE)
    expected = theirs.detect(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))[1][:, 4:14].reshape(-1, 5, 2)
    assert len(expected) == 2
    ours = YuNet(opencv_models / YUNET.name, leveller=None).faces(frame)
    np.testing.assert_allclose([face for score, face in ours if score >= LEAST_SCORE], expected, atol=0.01)


@pytest.mark.parametrize(
    "node",
    [
        "Tanh(x)",
        "Flatten<axis = 2>(x)",
        "Gemm(x, w)",
        "Gemm<transB = 1, alpha = 2.0>(x, w)",
        "Conv<strides = [1, 1], pads = [0, 0, 0, 0], group = 1, dilations = [2, 2]>(x, w)",
        "Conv<strides = [1, 1], pads = [0, 0, 1, 1], group = 1>(x, w)",
        'Conv<strides = [1, 1], group = 1, auto_pad = "SAME_UPPER">(x, w)',
        "MaxPool<kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1>(x)",
        'Resize<mode = "linear", coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">(x, w, odd)',
        'Resize<coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">(x, w, odd)',
        "Resize(x, w, odd)",
    ],
)
def test_the_interpreter_refuses_what_it_does_not_implement(node):
    model = tiny_model(node, "<float[1, 1, 1, 1] w = {1}, float[4] odd = {1, 1, 1.5, 1.5}>")
    with pytest.raises(NotImplementedError, match=node[:4]):
        interpreted(model)(np.ones((1, 1, 4, 4)))


@pytest.mark.parametrize("copy", ["kept", "replaced", "impossible"])
def test_a_prepared_graph_is_kept_but_no_other_can_take_its_place(copy, opencv_models, tmp_path, monkeypatch):
    path, folder, images = opencv_models / YUNET.name, tmp_path / "models", np.ones((1, 3, 32, 32))
    monkeypatch.setattr("station.runtime.model_files.installed_folder", lambda: folder)
    if copy == "impossible":
        folder.touch()
    expected = published_network(path)(images)
    if copy == "kept":
        monkeypatch.delattr("station.runtime.plain_graph.plain_graph")
    elif copy == "replaced":
        (kept,) = (folder / "prepared").iterdir()
        onnx.save(tiny_model("Neg(x)"), kept)

    np.testing.assert_equal(published_network(path)(images), expected)


def test_the_digests_of_the_prepared_graphs_are_current(opencv_models):
    graphs = {name: for_the_cpu(plain_graph(opencv_models / name)).SerializeToString() for name in PREPARED}
    assert {name: hashlib.sha256(graph).hexdigest() for name, graph in graphs.items()} == PREPARED


@pytest.mark.parametrize("change", [np.transpose, None], ids=["of another shape", "missing"])
def test_weights_of_another_release_are_refused(change, tmp_path):
    weights = read_weights(assets.MODELS / "face-inspector.safetensors")
    odd = weights.pop("flaws.weight")
    save_file(weights | ({"flaws.weight": change(odd).copy()} if change else {}), tmp_path / "other.safetensors")
    with pytest.raises(DamagedWeightsError):
        own_network("face-inspector", tmp_path / "other.safetensors", lambda: GRAPHS)


@pytest.mark.parametrize("fails", ["loading", "running"])
@pytest.mark.parametrize("kind", [RuntimeError, OSError])
def test_a_failing_gpu_leaves_the_work_to_the_cpu_with_one_message(fails, kind, monkeypatch, caplog):
    def out_of_memory(*_):
        raise kind("CUDA out of memory\nand advice for programmers")

    gpu = pretend_gpu(monkeypatch)
    session = Graph(tiny_model("Neg(x)").SerializeToString()).session
    negated = Network(session, out_of_memory if fails == "loading" else lambda: out_of_memory)

    assert [negated(np.array([number]))[0].tolist() for number in (1, 2)] == [[-1], [-2]]
    assert caplog.messages == [str(gpu)] == ["The GPU failed, so the CPU takes over: CUDA out of memory"]


def test_the_path_through_torch_decides_as_the_other_does(desk, session, monkeypatch):
    """On the CPU, so it checks all of the way to CUDA but the device."""
    visits = [person.visit(5) for person in CAST[1:3]]
    expected = [desk.identify(**visit) for visit in visits]
    gpu = pretend_gpu(monkeypatch)
    with Desk(session) as other:
        found = [other.identify(**visit) for visit in visits]

    assert gpu.cuda
    assert [one.person for one in found] == [one.person for one in expected] == [CAST[1].id, None]
    assert [one.distance for one in found] == pytest.approx([one.distance for one in expected], abs=2e-3)


def old_driver():
    warnings.warn("CUDA initialization: The NVIDIA driver on your system is too old (found version 1)", stacklevel=1)
    return False


def broken_library():
    raise OSError("[WinError 126] Error loading c10.dll")


@pytest.mark.parametrize(
    ("release", "is_available", "words"),
    [
        (None, None, "built for the CPU only.*Install the CUDA build"),
        ("13.0", old_driver, "driver is too old for CUDA 13.0. Update"),
        ("13.0", lambda: False, "finds no device.*nvidia-smi"),
        ("13.0", broken_library, "does not start.*c10.dll.*Install"),
    ],
)
def test_an_unused_gpu_is_explained_unless_it_was_turned_off(release, is_available, words, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: "nvidia-smi")
    monkeypatch.setattr("runpy.run_path", lambda _: {"cuda": release})
    monkeypatch.setattr("torch.cuda.is_available", is_available)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    found = hardware.device.__wrapped__()
    assert not found.cuda and str(found) == found.failure and re.search(words, found.failure)

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert str(hardware.device.__wrapped__()) == "CPU"


def test_torchs_release_of_cuda_is_read_from_its_files():
    assert hardware._cuda_release() == torch.version.cuda


def test_a_torch_that_cannot_be_imported_leaves_the_cpu(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: "nvidia-smi")
    monkeypatch.setattr(hardware, "_cuda_release", lambda: "13.0")
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert "torch does not start" in hardware.device.__wrapped__().failure


def test_verifying_and_evaluating_on_the_cpu_need_neither_torch_nor_onnx(gallery, drawn):
    files = {trait.value: str(drawn / "drawn-01" / f"{trait}-4.png") for trait in Trait}
    program = f"""
import os, sys
os.environ["PATH"] = ""
import station.evaluation.pairs, station.evaluation.report, station.desk.review
from station.desk import Desk
desk = Desk.open({str(gallery)!r}, passphrase={PASSPHRASE!r})
print(desk.verify("drawn-01", **{files}).matched, "torch" in sys.modules or "onnx" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["True", "False"]
