"""Bit and block error rates of the decoders on a Gaussian channel, with random codewords."""

import argparse
from copy import deepcopy
from pathlib import Path

import numpy as np

from station.mdhnd.codes import CODES
from station.mdhnd.decoder import CyclicDecoder
from station.mdhnd.soft_decoding import hard
from station.papers.mdhnd.variants import decoder_part
from station.runtime import networks
from station.training.gaussian import channel_likelihoods

DAMPINGS = (0.1, 0.2, 0.3, 0.5, 0.7)
AT_ONCE = 5000

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("models", type=Path, help="folder from `station train --matcher anchored-CODE`, or `paper`")
parser.add_argument("--code", choices=CODES, default="63")
parser.add_argument("--ebn0", type=float, default=6, help="Eb/N0 in dB")
parser.add_argument("--words", type=int, default=400_000)
arguments = parser.parse_args()

code = CODES[arguments.code]
learned = networks.load(CyclicDecoder(code), arguments.models / f"{decoder_part(code)}.safetensors")
plain = networks.for_inference(CyclicDecoder.untrained(code))


def errors(decode, seed, words, ebn0):
    """The wrong bits of each word."""
    random, amplitude, counts = (
        np.random.default_rng(seed),
        (2 * code.message / code.length * 10 ** (ebn0 / 10)) ** 0.5,
        [],
    )
    for start in range(0, words, AT_ONCE):
        count = min(AT_ONCE, words - start)
        sent = learned.code.encode(random.integers(0, 2, (count, code.message)))
        likelihoods = channel_likelihoods(random, np.full(count, amplitude), code.length) * (1 - 2.0 * sent)
        counts.append((decode(likelihoods) != sent).sum(axis=1))
    return np.concatenate(counts)


def alone(decoder):
    return lambda likelihoods: hard(decoder.beliefs(likelihoods)[-1])


# The control's weight is chosen on other noise, and on enough of it to make errors.
controls = {weight: alone(deepcopy(plain).damp(weight)) for weight in DAMPINGS}
trial = 1, min(arguments.words // 4, 10_000), min(arguments.ebn0, 4.5)
best = min(controls, key=lambda weight: errors(controls[weight], *trial).sum())
decoders = {
    "algebraic": lambda likelihoods: learned.code.decode(hard(likelihoods))[0],
    "plain propagation": alone(plain),
    f"one shared weight, {best}": controls[best],
    "neural decoder alone": alone(learned),
    "with the steps around it": learned.decode,
}
print(f"{code.label} at {arguments.ebn0} dB, {arguments.words:,} words\n")
print("| decoder | bit error rate | block error rate | wrong blocks |\n|---|---|---|---|")
for name, decode in decoders.items():
    wrong = errors(decode, 0, arguments.words, arguments.ebn0)
    blocks = np.count_nonzero(wrong)
    print(f"| {name} | {wrong.mean() / code.length:.1e} | {blocks / len(wrong):.1e} | {blocks} |", flush=True)
