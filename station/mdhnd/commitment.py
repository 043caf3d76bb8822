"""Fuzzy commitments: helper data that turns a later sample of one person, and nobody else's, into a random codeword.

Only a hash of the codeword is kept, so there is no score, and the decoder alone decides. Each trait has a stretch of
the codeword to itself, which is longer than the code's redundancy. So the other traits cannot make up for one that
bears no likeness to the holder's. Helper data leaks much about the person, and must be sealed before it is printed.
"""

import hashlib
import hmac
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np

from station.domain.traits import FACE_ALONE, Subset, Trait, in_words, subset_of, subsets
from station.errors import EnrolmentError, InputError
from station.mdhnd.bch import BCH
from station.mdhnd.codes import DESK_CODE
from station.mdhnd.scoring import Probe, typical
from station.mdhnd.soft_decoding import hard
from station.mdhnd.staged import StagedDecoder
from station.mdhnd.templates import BITS, bits
from station.support.arrays import Array
from station.support.cores import one_blas_thread
from station.support.language import tr

# Each bit is the most reliable of a group of the hash's. Naming it takes half a byte, which a QR code can afford.
_GROUP = 16
_CHOICE_BYTES, _OFFSET_BYTES, _CHECK_BYTES = (DESK_CODE.length + 1) // 2, (DESK_CODE.length + 1) // 8, 16
# A trait counts by its energy at the kept bits, which is about 1 for a stranger and 3 for the holder. It never counts
# for less than this, or the decoder could write off a stranger's trait as noise.
_LEAST_WEIGHT = 2.0


@dataclass(frozen=True)
class Commitment:
    """`choices` has each kept bit's place in its group, and `offset` those bits plus the codeword, of hash `check`."""

    traits: Subset
    choices: Array = field(repr=False)
    offset: Array = field(repr=False)
    check: bytes = field(repr=False)

    def to_bytes(self) -> bytes:
        """Of one length for every set of traits, and without the traits."""
        first, second = np.append(self.choices, np.uint8(0)).reshape(-1, 2).T
        return bytes(first * _GROUP + second) + bytes(np.packbits(self.offset)) + self.check

    @classmethod
    def from_bytes(cls, traits: Subset, helper_data: bytes) -> Self:
        choices, offset = np.split(np.frombuffer(helper_data, np.uint8, _CHOICE_BYTES + _OFFSET_BYTES), [_CHOICE_BYTES])
        places = np.stack(np.divmod(choices, _GROUP), axis=1).ravel()[: DESK_CODE.length]
        return cls(traits, places, bits(offset), helper_data[-_CHECK_BYTES:])

    def is_codeword(self, word: Array) -> bool:
        return hmac.compare_digest(_check_of(word), self.check)


@dataclass(frozen=True)
class Recovery:
    """`wrong` marks the bits that the decoder put right. Nobody can know them unless it recovered the codeword."""

    wrong: Array | None

    @property
    def recovered(self) -> bool:
        return self.wrong is not None


def offered(pack: str) -> list[Subset]:
    """The sets of traits whose false match rate `benchmarks/passes.py` shows to be at most 1e-4."""
    return [subset for subset in subsets(Trait) if subset != FACE_ALONE or pack == "opencv"]


def check_offered(traits: Subset, pack: str) -> None:
    if not traits:
        raise EnrolmentError(tr("A pass needs samples. Give those of the face and the eyes."))
    if traits not in offered(pack):
        raise EnrolmentError(
            tr("A pass for the face alone would admit strangers under the {pack} pack. Add an eye.", pack=pack),
            "traits_not_offered",
        )


def stretches(traits: Subset) -> dict[Trait, slice]:
    """Which bits of the codeword belong to each trait."""
    ends = [DESK_CODE.length * place // len(traits) for place in range(len(traits) + 1)]
    return {trait: slice(*span) for trait, span in zip(traits, pairwise(ends), strict=True)}


@one_blas_thread
def commit(hashes: Mapping[Trait, Sequence[Array]], code: BCH) -> Commitment:
    """To a fresh codeword, from the hashes of each trait's samples. Call `check_offered` first."""
    traits, choices, kept = subset_of(hashes), [], []
    for trait, stretch in stretches(traits).items():
        activations, groups = typical(hashes[trait]), _groups(stretch)
        choices.append(np.abs(activations[groups]).argmax(axis=1))
        kept.append(activations[groups[:, 0] + choices[-1]])
    message = np.frombuffer(secrets.token_bytes(len(code.generator)), np.uint8) & 1
    codeword = code.encode(message[None])[0]
    offset = codeword ^ hard(np.concatenate(kept))
    return Commitment(traits, np.concatenate(choices).astype(np.uint8), offset, _check_of(codeword))


@one_blas_thread
def recover(commitment: Commitment, probe: Probe, decoder: StagedDecoder) -> Recovery:
    """Decodes one word, however many turns the eyes have, so a try gives a stranger one chance."""
    if lacking := set(commitment.traits) - set(probe):
        raise InputError(
            tr("This pass also needs the {traits}. Present every trait.", traits=in_words(lacking)), "traits_lacking"
        )
    word = noisy_codeword(commitment, probe)
    (decoded,) = decoder.decode(word[None])
    return Recovery(decoded != hard(word) if commitment.is_codeword(decoded) else None)


def noisy_codeword(commitment: Commitment, probe: Probe) -> Array:
    """Soft values, positive for bit 0: n of them for a probe of turns×4096, or N×n for a stack of N probes.

    The kept bits were the holder's largest activations, and are large again at the right turn, whatever their signs.
    So their energy finds the turn, and tells how good a trait's sample is, with no stored bit to compare.
    """
    parts = []
    for trait, stretch in stretches(commitment.traits).items():
        kept = probe[trait][..., _groups(stretch)[:, 0] + commitment.choices[stretch]]
        # A hash has the same size at every turn.
        kept = kept / np.sqrt(np.square(probe[trait][..., :1, :]).mean(axis=-1, keepdims=True))
        energies = np.square(kept).mean(axis=-1, keepdims=True)
        best = np.take_along_axis(kept, energies.argmax(axis=-2, keepdims=True), axis=-2)[..., 0, :]
        parts.append(best * np.maximum(energies.max(axis=-2), _LEAST_WEIGHT))
    return np.asarray(np.concatenate(parts, axis=-1) * (1 - 2 * commitment.offset.astype(np.float32)))


def _groups(stretch: slice) -> Array:
    """For each bit of a stretch, the places in the trait's hash that it is chosen from. A lone trait has fewer."""
    count = stretch.stop - stretch.start
    return np.arange(count * min(_GROUP, BITS // count)).reshape(count, -1)


def _check_of(codeword: Array) -> bytes:
    return hashlib.sha256(np.packbits(codeword).tobytes()).digest()[:_CHECK_BYTES]
