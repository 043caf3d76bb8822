"""The neural decoder: weighted belief propagation after Nachmani et al., with the algebraic decoder behind it.

Likelihoods are log P(0)/P(1) throughout: a positive value stands for bit 0.
"""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from station.arrays import Array
from station.mdhnd.bch import BCH
from station.networks import tensor

LENGTH, MESSAGE = 511, 376
ITERATIONS = 4
# The mean size of the likelihoods on a channel that the decoder can just cope with.
TYPICAL_LIKELIHOOD = 6.0
_BATCH = 4


class NeuralDecoder(nn.Module):
    """Propagation on a BCH code's own dense checks carries almost nothing, since every check meets some weak bit.

    So each word's checks are first recombined until its n − k weakest bits are in one check each (Jiang and
    Narayanan's adaptation). The graph then differs from word to word, and the learned weights belong to a bit's
    rank in reliability rather than to an edge. With all weights at 1 this is plain propagation on that graph.
    """

    generator: Tensor
    powers: Tensor
    corrects: Tensor

    def __init__(self, length: int = LENGTH, message: int = MESSAGE) -> None:
        super().__init__()
        self.register_buffer("generator", torch.zeros(message, length, dtype=torch.uint8))
        self.register_buffer("powers", torch.zeros(length, dtype=torch.int16))
        self.register_buffer("corrects", torch.tensor(0))
        self.channel_weights = nn.Parameter(torch.ones(ITERATIONS, length))
        self.message_weights = nn.Parameter(torch.ones(ITERATIONS, length))

    @classmethod
    def untrained(cls, code: BCH) -> "NeuralDecoder":
        decoder = cls(code.length, len(code.generator))
        decoder.generator, decoder.powers = torch.tensor(code.generator), torch.tensor(code.powers)
        decoder.corrects = torch.tensor(code.corrects)
        return decoder

    @cached_property
    def code(self) -> BCH:
        return BCH(self.generator.cpu().numpy(), self.powers.cpu().numpy(), int(self.corrects))

    def forward(self, likelihoods: Tensor) -> Tensor:
        """N×n likelihoods to the beliefs after each iteration, iterations×N×n."""
        order = likelihoods.abs().argsort(dim=1)
        edges = tensor(adapted(self.code.parity_checks, order.cpu().numpy()))
        beliefs = self.propagate(likelihoods.gather(1, order), edges)
        return beliefs.gather(2, order.argsort(dim=1).expand_as(beliefs))

    def propagate(self, likelihoods: Tensor, edges: Tensor) -> Tensor:
        """Sum-product on the graphs `edges`, N×checks×n of 0 and 1."""
        absent, to_bits, belief, beliefs = 1 - edges, torch.zeros_like(edges), likelihoods, []
        for channel_weights, message_weights in zip(self.channel_weights, self.message_weights, strict=True):
            # The offset keeps an exact zero from being divided by below.
            votes = torch.addcmul(absent, edges, torch.tanh((belief[:, None] - to_bits) / 2) + 1e-12)
            others = (votes.prod(dim=2, keepdim=True) / votes).clamp(-0.9999, 0.9999)
            to_bits = torch.log((1 + others) / (1 - others)) * (edges * message_weights)
            belief = channel_weights * likelihoods + to_bits.sum(dim=1)
            beliefs.append(belief)
        return torch.stack(beliefs)

    @torch.inference_mode()
    def decode(self, values: Array) -> Array:
        """N×n soft values of any scale to N×n bits: a codeword where one is found, else the values' own signs."""
        words, found = self.code.decode((values < 0).astype(np.uint8))
        unsolved = np.flatnonzero(~found)
        if len(unsolved):
            likelihoods = tensor(as_likelihoods(values[unsolved]))
            beliefs = torch.cat([self(part)[-1] for part in likelihoods.split(_BATCH)])
            guesses, solved = self.code.decode((beliefs < 0).cpu().numpy().astype(np.uint8))
            words[unsolved[solved]] = guesses[solved]
        return words


def as_likelihoods(values: Array) -> Array:
    return np.asarray(values * TYPICAL_LIKELIHOOD / np.abs(values).mean(axis=1, keepdims=True))


def adapted(checks: Array, orders: Array) -> Array:
    """For each order of the columns, the same code's checks with the first independent columns in one check each."""
    return np.stack([_eliminated(checks[:, order]) for order in orders])


def _eliminated(checks: Array) -> Array:
    """Gauss–Jordan elimination modulo 2, with each row as one Python integer, first column lowest."""
    packed = np.packbits(checks, axis=1, bitorder="little")
    rows = [int.from_bytes(row.tobytes(), "little") for row in packed]
    for index in range(len(rows)):
        pivot = rows[index]
        column = pivot & -pivot
        rows = [row ^ pivot if row & column else row for row in rows]
        rows[index] = pivot
    data = np.frombuffer(b"".join(row.to_bytes(packed.shape[1], "little") for row in rows), np.uint8)
    return np.unpackbits(data.reshape(packed.shape), axis=1, count=checks.shape[1], bitorder="little")
