from itertools import product

import galois
import numpy as np
import pytest

from station.mdhnd.codes import CODES, Code
from station.mdhnd.decoder import ADAPTIVE_ITERATIONS, CYCLIC_ITERATIONS, AdaptiveDecoder, CyclicDecoder
from station.mdhnd.elimination import adapted
from station.mdhnd.soft_decoding import chase, discrepancy, hard, ordered_statistics
from station.training.gaussian import channel_likelihoods, learn_channel
from station.training.stages import Trainer

SMALL = Code(15, 7, check_weight=4)


@pytest.fixture(scope="module")
def reference():
    return galois.BCH(511, 376)


@pytest.fixture
def decoder(matcher):
    return matcher.scorer.decoder


def codewords(code, count, seed=0):
    return code.encode(np.random.default_rng(seed).integers(0, 2, (count, len(code.generator))))


def test_the_shipped_code_is_that_of_galois(decoder, reference):
    messages = np.random.default_rng(0).integers(0, 2, (5, 376))
    assert decoder.code.corrects == reference.t == 15
    np.testing.assert_array_equal(decoder.code.encode(messages), reference.encode(galois.GF2(messages)))


def test_algebraic_decoding_agrees_with_galois(decoder, reference):
    random, sent = np.random.default_rng(1), codewords(decoder.code, 48)
    received, errors = sent.copy(), np.arange(48) // 2
    for word, count in zip(received, errors, strict=True):
        word[random.choice(511, count, replace=False)] ^= 1
    decoded, found = decoder.code.decode(received)

    np.testing.assert_array_equal(found, errors <= 15)
    np.testing.assert_array_equal(found, reference.decode(galois.GF2(received), return_errors=True)[1] >= 0)
    np.testing.assert_array_equal(decoded, np.where(found[:, None], sent, received))


def test_adapted_checks_define_the_same_code_with_the_weak_bits_alone(decoder):
    order = np.random.default_rng(2).permutation(511)
    (checks,) = adapted(decoder.code.parity_checks, order[None])

    assert not (codewords(decoder.code, 8)[:, order].astype(int) @ checks.T % 2).any()
    assert checks.any(axis=1).all()
    assert (checks[:, :150].sum(axis=0) == 1).sum() == 135


def plain_propagation(checks, likelihoods, iterations):
    edges = list(zip(*np.nonzero(checks), strict=True))
    to_bit, belief = dict.fromkeys(edges, 0.0), likelihoods
    for _ in range(iterations):
        votes = {(check, bit): np.tanh((belief[bit] - to_bit[check, bit]) / 2) for check, bit in edges}
        for check, bit in edges:
            others = [votes[check, one] for one in checks[check].nonzero()[0] if one != bit]
            to_bit[check, bit] = 2 * np.arctanh(np.prod(others))
        belief = likelihoods + np.bincount([bit for _, bit in edges], list(to_bit.values()))
    return belief


def graph(decoder):
    checks = np.zeros((len(decoder.taps), decoder.code.length), int)
    np.put_along_axis(checks, decoder.taps.numpy(), 1, axis=1)
    return np.vstack([np.roll(checks, shift, axis=1) for shift in range(decoder.code.length)])


def test_with_all_weights_at_one_the_adaptive_decoder_is_plain_belief_propagation():
    decoder, likelihoods = AdaptiveDecoder.untrained(SMALL), np.random.default_rng(3).normal(1, 1.2, 15)
    order = np.abs(likelihoods).argsort()
    checks = adapted(decoder.code.parity_checks, order[None])[0][:, order.argsort()]
    expected = plain_propagation(checks, likelihoods, ADAPTIVE_ITERATIONS)
    np.testing.assert_allclose(decoder.beliefs(likelihoods[None])[-1, 0], expected, atol=1e-3)


@pytest.mark.parametrize(("code", "mean"), [(SMALL, 0.5), (CODES["63"], 1.6)], ids=["15", "63"])
def test_with_all_weights_at_one_the_cyclic_decoder_is_plain_belief_propagation(code, mean):
    decoder, likelihoods = CyclicDecoder.untrained(code), np.random.default_rng(3).normal(mean, 1.2, code.length)
    expected = plain_propagation(graph(decoder), likelihoods, CYCLIC_ITERATIONS)
    assert np.abs(expected - likelihoods).max() > 0.02
    np.testing.assert_allclose(decoder.beliefs(likelihoods[None])[-1, 0], expected, atol=1e-3)


@pytest.mark.parametrize("code", CODES.values(), ids=CODES)
def test_every_code_has_a_sparse_graph_and_restores_what_it_should(code):
    decoder, random = CyclicDecoder.untrained(code), np.random.default_rng(6)
    sent = codewords(decoder.code, 6)
    assert sent.shape == (6, code.length) and len(decoder.code.generator) == code.message
    assert not (sent @ graph(decoder).T % 2).any()
    assert len(np.unique(graph(decoder), axis=0)) == code.orbits * code.length

    def with_errors(count, size):
        values = 6 * (1 - 2.0 * sent)
        for word in values:
            word[random.choice(code.length, count, replace=False)] *= -size
        return values

    np.testing.assert_array_equal(decoder.code.decode(hard(with_errors(decoder.code.corrects, 1)))[0], sent)
    np.testing.assert_array_equal(hard(decoder.damp(0.3).beliefs(with_errors(4, 0.2))[-1]), sent)
    np.testing.assert_array_equal(decoder.decode(with_errors(2 * decoder.code.corrects, 0.1)), sent)


def test_the_soft_decoders_come_near_a_search_of_all_codewords():
    code, values = AdaptiveDecoder.untrained(SMALL).code, 1 + np.random.default_rng(7).standard_normal((500, 15))
    every = code.encode(np.array(list(product((0, 1), repeat=7))))
    best = every[discrepancy(values[:, None], every).argmin(axis=1)]

    assert (code.decode(hard(values))[0] == best).all(axis=1).mean() < 0.7
    assert (ordered_statistics(code, values, values) == best).all(axis=1).mean() > 0.995
    assert (chase(code, values)[0] == best).all(axis=1).mean() > 0.97


def test_learning_on_a_gaussian_channel_beats_plain_propagation(tmp_path):
    learned, _ = learn_channel(Trainer(tmp_path, effort=0.05), CODES["63"])
    likelihoods = channel_likelihoods(np.random.default_rng(8), np.full(1500, 1.9), 63)
    plain = CyclicDecoder.untrained(CODES["63"])
    assert hard(learned.beliefs(likelihoods)[-1]).sum() < hard(plain.beliefs(likelihoods)[-1]).sum() / 3


def test_each_stage_of_the_shipped_decoder_recovers_more(decoder):
    sent = codewords(decoder.code, 200)
    received = 1.6 * (1 - 2.0 * sent) + np.random.default_rng(4).standard_normal(sent.shape)
    stages = decoder.code.decode(hard(received))[0], ordered_statistics(decoder.code, received, received)
    algebraic, ordered, whole = ((words == sent).all(axis=1).mean() for words in (*stages, decoder.decode(received)))
    assert algebraic < 0.05 < 0.4 < ordered < whole


def test_noise_decodes_to_a_distant_codeword(decoder):
    noise = np.random.default_rng(5).standard_normal((6, 511))
    words = decoder.decode(noise)
    assert not (words.astype(int) @ decoder.code.parity_checks.T % 2).any()
    assert (words != hard(noise)).sum(axis=1).min() > 35
