"""From embeddings to templates, and from templates and probes to uncalibrated distances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import torch
from torch.nn import functional

from station import networks
from station.arrays import Array
from station.mdhnd.decoder import AdaptiveDecoder, Decoder
from station.mdhnd.hashing import BITS, HashingLayers
from station.mdhnd.templates import anchored, bits
from station.model_files import ModelFiles
from station.traits import Subset, Trait

# One sample of each trait, as the hashing layer's activations: turns×4096, upright in the middle.
Probe = Mapping[Trait, Array]

# Beyond this soft distance the decoder recovers next to nothing, and is not run.
DECODER_REACH = 0.19
# A pair's distance shrinks by this share when the decoder recovers the codeword. It is small because recovery
# follows from a low soft distance, so it is little further evidence; calibration allows for it.
DECODER_CREDIT = 0.1
_PROBES_AT_ONCE = 8
_WORDS_AT_ONCE = 256


@dataclass(frozen=True)
class Scores:
    """Templates×probes. A soft distance is 0 for a template's own sample and about 0.5 for a stranger."""

    soft: Array
    turns: Mapping[Trait, Array]


class Scorer:
    def __init__(self, files: ModelFiles, face_weight: float) -> None:
        """`face_weight` is the face's share of a fused hash's variance, where each eye has 1."""
        self.face_weight = face_weight
        self._layers = networks.load(HashingLayers(), files.path("hashing.safetensors"))
        self.decoder: Decoder = networks.load(AdaptiveDecoder(), files.path("decoder.safetensors"))

    @torch.inference_mode()
    def hash(self, trait: Trait, embedding: Array) -> Array:
        return np.asarray(self._layers(trait, networks.tensor(embedding)).cpu())

    def template(self, samples: Mapping[Trait, Sequence[Array]], subset: Subset) -> Array:
        """The template of some traits, from the hashes of each one's samples."""
        fused = np.sum([weight * _typical(samples[trait]) for trait, weight in self._weights(subset).items()], axis=0)
        return anchored(fused, self.decoder.code, max(len(samples[trait]) for trait in subset))

    @torch.inference_mode()
    def scores(self, templates: Array, probes: Sequence[Probe], subset: Subset) -> Scores:
        """The soft distance before decoding, with each eye at the turn that suits the template best."""
        # Rows of a table that holds the activations and then their negatives, so a sum over rows is an agreement.
        rows = templates["positions"] + np.int32(BITS) * bits(templates["offset"] ^ templates["codeword"])
        lookups = torch.as_tensor(rows, device=networks.device())
        agreement = np.zeros((len(templates), len(probes)), np.float32)
        turns = {trait: np.zeros(agreement.shape, np.uint8) for trait in subset}
        for start in range(0, len(probes), _PROBES_AT_ONCE):
            part = slice(start, start + _PROBES_AT_ONCE)
            for trait, weight in self._weights(subset).items():
                activations = networks.tensor(np.stack([probe[trait] for probe in probes[part]]))
                table = activations.flatten(0, 1).T
                sums = functional.embedding_bag(lookups, torch.cat([table, -table]).contiguous(), mode="sum")
                best, turn = sums.unflatten(1, activations.shape[:2]).max(dim=2)
                agreement[:, part] += weight * best.cpu().numpy()
                turns[trait][:, part] = turn.cpu().numpy()
        return Scores((1 - agreement / _own_agreement(rows.shape[1])) / 2, turns)

    def decoded(self, templates: Array, probes: Sequence[Probe], scores: Scores) -> tuple[Array, Array]:
        """The distances with the decoder's credit, and whether it recovered each pair's codeword."""
        recovered = np.zeros(scores.soft.shape, bool)
        near = np.argwhere(scores.soft < DECODER_REACH)
        for start in range(0, len(near), _WORDS_AT_ONCE):
            rows, columns = near[start : start + _WORDS_AT_ONCE].T
            words = [self.word(templates, probes, scores, *pair) for pair in zip(rows, columns, strict=True)]
            found = self.decoder.decode(np.stack(words))
            recovered[rows, columns] = (found == bits(templates["codeword"][rows])).all(axis=1)
        return scores.soft - DECODER_CREDIT * recovered * scores.soft.clip(0), recovered

    def word(self, templates: Array, probes: Sequence[Probe], scores: Scores, row: int, column: int) -> Array:
        """A probe as a noisy copy of a template's codeword: n soft values, positive for bit 0."""
        template = templates[row]
        shares = [
            weight * probes[column][trait][scores.turns[trait][row, column], template["positions"]]
            for trait, weight in self._weights(tuple(scores.turns)).items()
        ]
        return np.asarray(np.sum(shares, axis=0) * (1 - 2 * bits(template["offset"]).astype(np.float32)))

    def _weights(self, subset: Subset) -> dict[Trait, float]:
        shares = {trait: self.face_weight if trait is Trait.FACE else 1 for trait in subset}
        return {trait: (share / sum(shares.values())) ** 0.5 for trait, share in shares.items()}


def _own_agreement(length: int) -> float:
    """The summed size of the activations that a template keeps, which is what its own sample would score."""
    return 2 * BITS * NormalDist().pdf(NormalDist().inv_cdf(1 - length / BITS / 2))


def _typical(hashes: Sequence[Array]) -> Array:
    """The mean of one trait's hashes, each turned to agree with the sample that agrees best with the rest."""
    stack = np.stack(hashes)
    agreement = stack @ stack[:, stack.shape[1] // 2].T
    anchor = agreement.max(axis=1).sum(axis=0).argmax()
    turns = agreement[:, :, anchor].argmax(axis=1)
    # Of the turns that keep the samples together, take the one that leaves them upright on average.
    centred = turns - round(turns.mean()) + stack.shape[1] // 2
    mean = stack[
        np.arange(len(stack)), centred if 0 <= centred.min() <= centred.max() < stack.shape[1] else turns
    ].mean(0)
    return np.asarray(mean / np.sqrt((mean**2).mean()))
