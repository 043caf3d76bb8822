import galois
import numpy as np
import pytest
import torch

from station.mdhnd.bch import BCH
from station.mdhnd.decoder import ITERATIONS, NeuralDecoder, adapted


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


def test_with_all_weights_at_one_it_is_plain_belief_propagation():
    code = BCH.from_galois(15, 7)
    likelihoods = np.random.default_rng(3).normal(1, 1.2, 15)
    edges = list(zip(*np.nonzero(code.parity_checks), strict=True))
    to_bit, belief = dict.fromkeys(edges, 0.0), likelihoods
    for _ in range(ITERATIONS):
        votes = {(check, bit): np.tanh((belief[bit] - to_bit[check, bit]) / 2) for check, bit in edges}
        to_bit = {
            edge: 2 * np.arctanh(np.prod([votes[other] for other in edges if other[0] == edge[0] and other != edge]))
            for edge in edges
        }
        belief = likelihoods + [sum(to_bit[edge] for edge in edges if edge[1] == bit) for bit in range(15)]

    inputs = (torch.tensor(array[None], dtype=torch.float32) for array in (likelihoods, code.parity_checks))
    np.testing.assert_allclose(NeuralDecoder.untrained(code).propagate(*inputs)[-1, 0].detach(), belief, atol=1e-3)


def test_the_trained_decoder_recovers_more_than_hard_or_untrained_decoding(decoder):
    sent = codewords(decoder.code, 150)
    received = 1.72 * (1 - 2.0 * sent) + np.random.default_rng(4).standard_normal(sent.shape)

    hard = decoder.code.decode((received < 0).astype(np.uint8))[1].mean()
    untrained = (NeuralDecoder.untrained(decoder.code).decode(received) == sent).all(axis=1).mean()
    trained = (decoder.decode(received) == sent).all(axis=1).mean()
    assert hard < untrained < trained
    assert trained > 0.5


def test_noise_decodes_to_nothing(decoder):
    noise = np.random.default_rng(5).standard_normal((6, 511))
    np.testing.assert_array_equal(decoder.decode(noise), noise < 0)
