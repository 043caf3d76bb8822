"""The neural decoders: weighted belief propagation after Nachmani et al.

Likelihoods are log P(0)/P(1) throughout: a positive value stands for bit 0.
"""

from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn

from station.mdhnd.bch import BCH
from station.mdhnd.codes import DESK_CODE, Code
from station.mdhnd.elimination import sparse_checks
from station.mdhnd.staged import WORDS_AT_ONCE, WORDS_IN_CACHE, StagedDecoder, ranked_graphs
from station.runtime.networks import tensor
from station.support.arrays import Array

ADAPTIVE_ITERATIONS, CYCLIC_ITERATIONS = 4, 5
# Batches of about this many edges stay in the processor's cache.
_EDGES_AT_ONCE = 300_000


class Decoder(nn.Module):
    """A code's tables. `forward` gives the beliefs after each iteration, iterations×N×n."""

    generator: Tensor
    powers: Tensor
    corrects: Tensor
    words_at_once = WORDS_AT_ONCE

    def __init__(self, code: Code) -> None:
        super().__init__()
        self.register_buffer("generator", torch.zeros(code.message, code.length, dtype=torch.uint8))
        self.register_buffer("powers", torch.zeros(code.length, dtype=torch.int16))
        self.register_buffer("corrects", torch.tensor(0))

    @classmethod
    def untrained(cls, code: Code) -> Self:
        """With all weights at 1, which is plain propagation."""
        decoder, tables = cls(code), BCH.from_galois(code)
        decoder.generator, decoder.powers = torch.tensor(tables.generator), torch.tensor(tables.powers)
        decoder.corrects = torch.tensor(tables.corrects)
        return decoder

    @cached_property
    def code(self) -> BCH:
        return BCH(self.generator.cpu().numpy(), self.powers.cpu().numpy(), int(self.corrects))

    @torch.inference_mode()
    def beliefs(self, likelihoods: Array) -> Array:
        """What propagation alone makes of N×n likelihoods, after each iteration."""
        parts = tensor(likelihoods).split(self.words_at_once)
        return torch.cat([self(part) for part in parts], dim=1).cpu().numpy()

    def decode(self, values: Array) -> Array:
        return StagedDecoder(self.code, self.beliefs).decode(values)


class AdaptiveDecoder(Decoder):
    """The desk's decoder. A long BCH code has no sparse checks, and a check that meets weak bits carries little.

    So each word's checks are first recombined until its n − k weakest bits are in one check each (Jiang and
    Narayanan's adaptation). The graph then differs from word to word, and the learned weights belong to a bit's
    rank in reliability rather than to an edge.
    """

    def __init__(self, code: Code = DESK_CODE) -> None:
        super().__init__(code)
        self.channel_weights = nn.Parameter(torch.ones(ADAPTIVE_ITERATIONS, code.length))
        self.message_weights = nn.Parameter(torch.ones(ADAPTIVE_ITERATIONS, code.length))

    def forward(self, likelihoods: Tensor) -> Tensor:
        order, edges = ranked_graphs(self.code, likelihoods.detach().cpu().numpy())
        ranks = torch.as_tensor(order, device=likelihoods.device)
        parts = zip(*(one.split(WORDS_IN_CACHE) for one in (likelihoods.gather(1, ranks), tensor(edges))), strict=True)
        beliefs = torch.cat([self.propagate(*part) for part in parts]).transpose(0, 1)
        return beliefs.gather(2, ranks.argsort(dim=1).expand_as(beliefs))

    def propagate(self, likelihoods: Tensor, edges: Tensor) -> Tensor:
        """Sum-product on the graphs `edges`, N×checks×n of 0 and 1. The beliefs are N×iterations×n."""
        absent, to_bits, belief, beliefs = 1 - edges, edges.new_zeros(()), likelihoods, []
        for channel_weights, message_weights in zip(self.channel_weights, self.message_weights, strict=True):
            votes = torch.addcmul(absent, edges, _votes(belief[:, None] - to_bits))
            to_bits = _replies(votes, dim=2) * (edges * message_weights)
            belief = channel_weights * likelihoods + to_bits.sum(dim=1)
            beliefs.append(belief)
        return torch.stack(beliefs, dim=1)


class CyclicDecoder(Decoder):
    """The paper's decoder: a weight for each edge and iteration, on a fixed graph.

    The graph is every cyclic shift of a few sparse checks, and an edge shares its weights with its shifts.
    """

    taps: Tensor

    def __init__(self, code: Code) -> None:
        super().__init__(code)
        self.words_at_once = _EDGES_AT_ONCE // (code.orbits * code.check_weight * code.length)
        self.register_buffer("taps", torch.zeros(code.orbits, code.check_weight, dtype=torch.int64))
        self.channel_weights = nn.Parameter(torch.ones(CYCLIC_ITERATIONS))
        self.message_weights = nn.Parameter(torch.ones(CYCLIC_ITERATIONS, *self.taps.shape))
        self.output_weights = nn.Parameter(torch.ones(CYCLIC_ITERATIONS, *self.taps.shape))

    @classmethod
    def untrained(cls, code: Code) -> Self:
        decoder = super().untrained(code)
        decoder.taps = torch.tensor(sparse_checks(decoder.code.parity_checks, code.check_weight, code.orbits))
        return decoder

    @torch.no_grad()
    def damp(self, weight: float) -> Self:
        """Give every message the same weight."""
        self.message_weights.fill_(weight)
        self.output_weights.fill_(weight)
        return self

    def forward(self, likelihoods: Tensor) -> Tensor:
        # Messages are N×orbits×taps×shifts. `bits` is each edge's bit, and `edges` puts each bit's edges in line.
        count, length = likelihoods.shape
        places = torch.arange(length, device=self.taps.device)
        bits, edges = ((places + sign * self.taps[..., None]) % length for sign in (1, -1))
        bits, edges = (index.expand(count, -1, -1, -1) for index in (bits, edges))
        to_checks, beliefs = likelihoods[:, None, None].expand_as(bits), []
        for channel, message, output in zip(
            self.channel_weights, self.message_weights, self.output_weights, strict=True
        ):
            replies = _replies(_votes(to_checks).gather(3, bits), dim=2).gather(3, edges)
            beliefs.append(channel * likelihoods + output.flatten() @ replies.flatten(1, 2))
            weighted = message[..., None] * replies
            to_checks = (channel * likelihoods + weighted.sum(dim=(1, 2)))[:, None, None] - weighted
        return torch.stack(beliefs)


def _votes(likelihoods: Tensor) -> Tensor:
    # The offset keeps an exact zero from being divided by in `_replies`.
    return torch.tanh(likelihoods / 2) + 1e-12


def _replies(votes: Tensor, dim: int) -> Tensor:
    """What each check tells each of its bits, from the votes of the others along `dim`."""
    others = (votes.prod(dim=dim, keepdim=True) / votes).clamp(-0.9999, 0.9999)
    return torch.log((1 + others) / (1 - others))
