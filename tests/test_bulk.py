"""The batch path. Without a GPU, its torch code runs on the CPU, and on the meta device to show mixed devices."""

from itertools import count, islice

import numpy as np
import pytest
import torch
from pretend import pretend_gpu
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from station.capture.images import iris_record
from station.capture.manifest import read_manifest
from station.desk import Desk
from station.domain.traits import Trait
from station.errors import CaptureError, InputError
from station.evaluation.pairs import compare_all, encode_rows
from station.mdhnd.matcher import Matcher
from station.pipeline.encoder import Encoder
from station.runtime import batching, networks
from station.runtime.batching import batch_map, held, joined
from station.runtime.interpreter import interpreted
from station.runtime.model_files import SFACE, YUNET, ModelFiles
from station.runtime.network import Network
from station.runtime.plain_graph import plain_graph
from station.support import cores
from station.synthetic.people import CAST
from station.training.graphs import GRAPHS


@pytest.fixture
def gpu(monkeypatch):
    return pretend_gpu(monkeypatch)


@pytest.fixture
def batches(monkeypatch):
    """The shape of each batch that a network is given."""
    shapes, resident = [], Network.resident

    def noted(network, *inputs):
        shapes.append(tuple(inputs[0].shape))
        return resident(network, *inputs)

    monkeypatch.setattr(Network, "resident", noted)
    return shapes


class Doubler(list):
    """A network that lists the sizes of its batches."""

    def run(self, values):
        self.append(len(values))
        return [2 * values]


def test_items_that_take_different_ways_share_batches_and_keep_their_own_results(gpu):
    looking, embedding = Doubler(), Doubler()

    def work(number):
        values = np.full((1, 2), number)
        for _ in range(1 + (number == 3)):
            (values,) = joined(looking.run, [values])
        return joined(embedding.run, [np.full((1, 1 + (number == 5)), values[0, 0])])[0].tolist()

    assert list(batch_map(work, range(7))) == [[[0]], [[4]], [[8]], [[24]], [[16]], [[20, 20]], [[24]]]
    assert (looking, sorted(embedding)) == ([7, 1], [1, 6])


def test_the_parts_of_items_share_batches_too(gpu):
    network = Doubler()

    def work(number):
        return list(batch_map(lambda part: joined(network.run, [np.array([part])])[0].item(), (number, -number)))

    assert list(batch_map(work, (1, 2, 3))) == [[2, -2], [4, -4], [6, -6]]
    assert network == [3, 3]


def test_an_error_comes_in_its_items_place(gpu):
    def refusing(values):
        raise InputError("no")

    def work(number):
        return joined(refusing, [np.ones(1)]) if number == 2 else number

    results = batch_map(work, range(4))
    assert list(islice(results, 2)) == [0, 1]
    with pytest.raises(InputError):
        next(results)


def test_large_pictures_make_small_batches(gpu, monkeypatch):
    monkeypatch.setattr(batching, "_MOST_HELD", 3000)
    monkeypatch.setattr(batching, "MOST_VALUES", 10)
    of_frames, of_views = Doubler(), Doubler()
    list(batch_map(lambda _: (held(np.zeros(1000, np.uint8)), joined(of_frames.run, [np.ones(1)])), range(7)))
    list(batch_map(lambda _: joined(of_views.run, [np.ones((1, 4))]), range(5)))
    assert (of_frames, of_views) == ([3, 3, 1], [2, 2, 1])


def test_an_endless_list_is_read_only_a_little_ahead(gpu):
    numbers = count()
    assert list(islice(batch_map(abs, numbers), 3)) == [0, 1, 2]
    assert next(numbers) <= (2 * cores.COUNT + 1) * batching.IN_STEP


def test_capturing_many_gives_each_images_sample_or_its_refusal(engines, tmp_path):
    engine, eye = engines["builtin"], CAST[0].photograph(Trait.LEFT, 1)
    items = [(Trait.FACE, np.zeros((50, 50), np.uint8)), (Trait.LEFT, eye), (Trait.LEFT, tmp_path / "absent.png")]
    blank, sample, absent = engine.capture_many(items)

    assert isinstance(blank, CaptureError) and isinstance(absent, InputError)
    np.testing.assert_equal(sample.embedding, engine.capture(Trait.LEFT, eye).embedding)


@pytest.fixture(scope="module")
def on_the_cpu(drawn, encoder, matcher):
    rows = read_manifest(drawn / "manifest.csv")[2:8]
    encoded = encode_rows(encoder, rows, tuple(Trait))
    return rows, encoded, *compare_all(matcher, encoded)


def test_an_evaluation_in_batches_decides_as_one_image_at_a_time_does(on_the_cpu, gpu, batches):
    rows, _, distances, accepted = on_the_cpu
    found = compare_all(
        Matcher(ModelFiles(), "builtin"), encode_rows(Encoder(ModelFiles(), "builtin"), rows, tuple(Trait))
    )

    assert gpu.cuda and accepted.any() and not accepted.all()
    assert {(6, 112, 112, 3), (6, 3, 32, 256), (6 * 21, 1024)} <= set(batches)
    np.testing.assert_allclose(found[0], distances, atol=2e-3)
    np.testing.assert_equal(found[1], accepted)


def test_a_gpu_that_fails_in_scoring_leaves_the_pairs_to_the_cpu(on_the_cpu, gpu, monkeypatch):
    def out_of_memory(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(torch, "amax", out_of_memory)
    found = compare_all(Matcher(ModelFiles(), "builtin"), on_the_cpu[1])
    assert not gpu.cuda
    np.testing.assert_allclose(found[0], on_the_cpu[2], atol=1e-4)


def test_people_are_re_encoded_together(session, gpu, batches, monkeypatch):
    with Desk(session) as desk:
        monkeypatch.setattr(desk.engine.matcher, "digest", "of a later model")
        assert desk.identify(**CAST[1].visit(5)).person == CAST[1].id
    assert batches.count((2, 3, 32, 256)) == 6


class OneDevice(TorchDispatchMode):
    """Stricter than CUDA, which lets some operators read from the host, though not in a recorded graph."""

    def __torch_dispatch__(self, operator, _types, given=(), named=None):
        assert all(one.is_meta for one in tree_leaves((given, named)) if isinstance(one, torch.Tensor)), operator
        return operator(*given, **named or {})


@pytest.mark.parametrize("name", GRAPHS)
def test_each_network_keeps_to_its_device(name, monkeypatch):
    pretend_gpu(monkeypatch, "meta")
    graph = GRAPHS[name]
    network = networks.on_device(graph.function(networks.for_inference(graph.module())))
    inputs = [torch.empty(2, *map(abs, shape), device="meta") for shape in graph.inputs]
    with OneDevice():
        assert all(output.is_meta and len(output) == 2 for output in network(*inputs))


@pytest.mark.parametrize(("file", "side"), [(YUNET, 96), (SFACE, 112)], ids=["YuNet", "SFace"])
def test_each_published_network_keeps_to_its_device(opencv_models, file, side, monkeypatch):
    pretend_gpu(monkeypatch, "meta")
    network, images = interpreted(plain_graph(opencv_models / file.name)), torch.empty(2, 3, side, side, device="meta")
    with OneDevice():
        assert all(output.is_meta for output in network(images))


def test_hashing_and_scoring_keep_to_the_device(on_the_cpu, monkeypatch):
    gpu = pretend_gpu(monkeypatch, "meta")
    # The meta device holds no values, so whatever is fetched from it is made up.
    monkeypatch.setattr(
        torch.Tensor,
        "cpu",
        lambda values: torch.full(values.shape, 1 if values.is_floating_point() else 0, dtype=values.dtype),
    )
    multiplied, multiply = [], torch.Tensor.__matmul__
    monkeypatch.setattr(torch.Tensor, "__matmul__", lambda *pair: multiplied.extend(pair) or multiply(*pair))

    compare_all(Matcher(ModelFiles(), "builtin"), on_the_cpu[1])
    assert gpu.cuda and multiplied and all(values.is_meta for values in multiplied)


def test_an_iso_record_is_read_and_split_by_the_side_that_it_names(engines, tmp_path):
    engine, path, eye = engines["builtin"], tmp_path / "eye.iso", CAST[0].photograph(Trait.RIGHT, 1)
    path.write_bytes(iris_record(eye, Trait.RIGHT))

    np.testing.assert_equal(engine.split(path), {Trait.RIGHT: eye})
    assert engine.capture(Trait.RIGHT, path).origin == engine.capture(Trait.RIGHT, eye).origin
    with pytest.raises(InputError, match="record of the right eye"):
        engine.capture(Trait.LEFT, path)
