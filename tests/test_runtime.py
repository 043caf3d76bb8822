import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from helpers import PASSPHRASE

from station.desk import Desk
from station.domain.traits import Trait
from station.pipeline.face.align import core
from station.pipeline.face.opencv_pack import LEAST_SCORE, SFace, YuNet
from station.runtime import hardware, network, networks
from station.runtime.batching import Batched
from station.runtime.hardware import Accelerator
from station.runtime.interpreter import interpreted
from station.runtime.model_files import SFACE, YUNET
from station.runtime.network import Network
from station.runtime.own import own_network
from station.runtime.plain_graph import plain_graph
from station.runtime.published import published_network
from station.support import assets
from station.synthetic.people import CAST
from station.training.graphs import GRAPHS

WEIGHTS = {"face-proposer": "face-detector", "face-refiner": "face-detector"} | {
    f"hashing-{trait}": "hashing" for trait in Trait
}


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
    expected = interpreted(plain_graph(path).SerializeToString())(images)
    for ours, theirs in zip(published_network(path)(images), expected, strict=True):
        assert len(ours) == 2
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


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


def test_calls_that_meet_are_batched_and_each_gets_its_own_result():
    sizes, go = [], threading.Event()

    def doubled(values):
        sizes.append(len(values))
        go.wait()
        return [2 * values]

    batched, given = Batched(doubled), [np.full((1, 2 + number % 2), number) for number in range(9)]
    with ThreadPoolExecutor(9) as pool:
        results = pool.map(batched, given)
        while not sizes or len(batched._waiting) < 2 > sizes[0]:
            time.sleep(0.01)
        go.set()
        assert [result[0].tolist() for result in results] == [(2 * one).tolist() for one in given]
    assert sum(sizes) == 9 > len(sizes)


@pytest.mark.parametrize("fails", ["loading", "running"])
def test_a_failing_gpu_leaves_the_work_to_the_cpu_with_one_message(fails, monkeypatch, caplog):
    def out_of_memory(*_):
        raise RuntimeError("CUDA out of memory\nand advice for programmers")

    gpu = Accelerator("a mock")
    monkeypatch.setattr(network, "device", lambda: gpu)
    monkeypatch.setattr(networks, "device", lambda: "cpu")
    graph = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (float[N] x) => (float[N] y) {y = Neg(x)}'
    )
    negated = Network(graph.SerializeToString, out_of_memory if fails == "loading" else lambda: out_of_memory)

    assert [negated(np.array([number]))[0].tolist() for number in (1, 2)] == [[-1], [-2]]
    assert caplog.messages == [str(gpu)] == ["The GPU failed, so the CPU takes over: CUDA out of memory"]


def test_the_path_through_torch_decides_as_the_other_does(desk, session, monkeypatch):
    """On the CPU, so it checks all of the way to CUDA but the device."""
    visits = [person.visit(5) for person in CAST[1:3]]
    expected = [desk.identify(**visit) for visit in visits]
    gpu = Accelerator("a mock")
    monkeypatch.setattr(network, "device", lambda: gpu)
    monkeypatch.setattr(networks, "device", lambda: "cpu")
    with Desk(session) as other:
        found = [other.identify(**visit) for visit in visits]

    assert gpu.cuda
    assert [one.person for one in found] == [one.person for one in expected] == [CAST[1].id, None]
    assert [one.distance for one in found] == pytest.approx([one.distance for one in expected], abs=2e-3)


def test_a_driver_without_a_device_leaves_the_cpu(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: "nvidia-smi")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert str(hardware.device.__wrapped__()) == "CPU"


def test_verifying_and_evaluating_on_the_cpu_need_no_torch(gallery, drawn):
    files = {trait.value: str(drawn / "drawn-01" / f"{trait}-4.png") for trait in Trait}
    program = f"""
import os, sys
os.environ["PATH"] = ""
import station.evaluation.pairs, station.evaluation.report, station.desk.review
from station.desk import Desk
desk = Desk.open({str(gallery)!r}, passphrase={PASSPHRASE!r})
print(desk.verify("drawn-01", **{files}).matched, "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["True", "False"]
