"""From embeddings to templates, and from templates and probes to uncalibrated distances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from station.domain.traits import Subset, Trait
from station.mdhnd.loading import load_network
from station.mdhnd.staged import StagedDecoder
from station.mdhnd.templates import BITS, anchored, bits, signs
from station.runtime.batching import at_once
from station.runtime.model_files import ModelFiles
from station.runtime.resident import Resident, beside, fetched, library
from station.support.arrays import Array, slices, upright_place
from station.support.cores import one_blas_thread

# One sample of each trait, as the hashing layer's activations: turns×4096, upright in the middle.
Probe = Mapping[Trait, Array]

# Beyond this soft distance the decoder recovers next to nothing, and is not run.
DECODER_REACH = 0.22
# A pair's distance shrinks by this share when the decoder recovers the codeword. It is small because recovery
# follows from a low soft distance, so it is little further evidence; calibration allows for it.
DECODER_CREDIT = 0.1
_PROBES_AT_ONCE, _TEMPLATES_AT_ONCE = 32, 256
_WORDS_AT_ONCE = 256
_PLACES = {trait: place for place, trait in enumerate(Trait)}


@dataclass(frozen=True)
class Scores:
    """Templates×probes. A soft distance is 0 for a template's own sample and about 0.5 for a stranger."""

    soft: Array
    turns: Mapping[Trait, Array]


class Scorer:
    def __init__(self, files: ModelFiles, face_weight: float) -> None:
        """`face_weight` is the face's share of a fused hash's variance, where each eye has 1."""
        self.face_weight = face_weight
        self._layers = {trait: load_network(f"hashing-{trait}", files.path("hashing.safetensors")) for trait in Trait}
        self.decoder = StagedDecoder.load(files.path("decoder.safetensors"))

    def hash(self, trait: Trait, embedding: Array) -> Array:
        (activations,) = self._layers[trait](embedding.reshape(-1, embedding.shape[-1]))
        return activations.reshape(*embedding.shape[:-1], BITS)

    def probes(self, samples: Sequence[Mapping[Trait, Array]]) -> list[Probe]:
        """The hashes of the embeddings of many visits with the same traits. They stay on the device."""
        return self.hashed({trait: np.stack([one[trait] for one in samples]) for trait in samples[0]})

    def hashed(self, embeddings: Mapping[Trait, Resident]) -> list[Probe]:
        """As `probes`, from visits×turns×… embeddings of each trait, which may be on the device already."""
        hashes = [
            self._layers[trait].resident(each.reshape(-1, each.shape[-1]))[0].reshape(len(each), -1, BITS)
            for trait, each in embeddings.items()
        ]
        return [dict(zip(embeddings, visit, strict=True)) for visit in zip(*hashes, strict=True)]

    def template(self, samples: Mapping[Trait, Sequence[Array]], subset: Subset) -> Array:
        """The template of some traits, from the hashes of each one's samples."""
        hashes = {trait: typical(samples[trait]) for trait in subset}
        return self.anchor(hashes, subset, max(len(samples[trait]) for trait in subset))

    @one_blas_thread
    def anchor(self, hashes: Mapping[Trait, Array], subset: Subset, samples: int = 1) -> Array:
        """Templates from one hash of each trait, or from stacks of them."""
        sizes = {trait: _size(hashes[trait]) for trait in subset}
        fused = np.sum(
            [hashes[trait] * (weight / sizes[trait][..., None]) for trait, weight in self._weights(subset).items()],
            axis=0,
        )
        templates = anchored(fused, self.decoder.code, samples)
        for trait, size in sizes.items():
            templates["sizes"][..., _PLACES[trait]] = size
        return templates

    @one_blas_thread
    def scores(self, templates: Array, probes: Sequence[Probe], subset: Subset) -> Scores:
        """The soft distance before decoding, with each eye at the turn that suits the template best."""
        agreement = np.zeros((len(templates), len(probes)), np.float32)
        turns = {trait: np.zeros(agreement.shape, np.uint8) for trait in subset}
        for columns in slices(len(probes), at_once(_PROBES_AT_ONCE)):
            stacks = {trait: _stacked([probe[trait] for probe in probes[columns]]) for trait in subset}
            for rows in slices(len(templates), at_once(_TEMPLATES_AT_ONCE)):
                kept = beside(stacks[subset[0]], signs(templates[rows]))
                for trait, weight in self._weights(subset).items():
                    sums, turns[trait][rows, columns], size = _best_turns(kept, stacks[trait])
                    # Chance agreement is bounded by whichever of the two eyes shows more, so the larger size holds.
                    sizes = templates["sizes"][rows, _PLACES[trait], None] / size
                    agreement[rows, columns] += weight * sums * np.maximum(sizes, 1)
        return Scores((1 - agreement / _reliabilities(templates["positions"].shape[1]).sum()) / 2, turns)

    @one_blas_thread
    def decoded(self, templates: Array, probes: Sequence[Probe], scores: Scores) -> tuple[Array, Array]:
        """The distances with the decoder's credit, and whether it recovered each pair's codeword."""
        recovered = np.zeros(scores.soft.shape, bool)
        near = np.argwhere(scores.soft < DECODER_REACH)
        for part in slices(len(near), at_once(_WORDS_AT_ONCE)):
            rows, columns = near[part].T
            found = self.decoder.decode(self._words(templates, probes, scores, rows, columns))
            recovered[rows, columns] = (found == bits(templates["codeword"][rows])).all(axis=1)
        return scores.soft - DECODER_CREDIT * recovered * scores.soft.clip(0), recovered

    def word(self, templates: Array, probes: Sequence[Probe], scores: Scores, row: int, column: int) -> Array:
        """A probe as a noisy copy of a template's codeword: n soft values, positive for bit 0."""
        return self._words(templates, probes, scores, np.array([row]), np.array([column]))[0]

    def _words(self, templates: Array, probes: Sequence[Probe], scores: Scores, rows: Array, columns: Array) -> Array:
        shares = []
        for trait, weight in self._weights(tuple(scores.turns)).items():
            chosen = zip(columns.tolist(), scores.turns[trait][rows, columns].tolist(), strict=True)
            activations = fetched(_stacked([probes[column][trait][turn] for column, turn in chosen]))
            shares.append(weight * np.take_along_axis(activations, templates["positions"][rows], axis=1))
        signed = np.sum(shares, axis=0) * (1 - 2 * bits(templates["offset"][rows]).astype(np.float32))
        return np.asarray(signed * _reliabilities(signed.shape[1]))

    def shares(self, subset: Subset) -> dict[Trait, float]:
        """Each trait's share of the fused hash's variance."""
        parts = {trait: self.face_weight if trait is Trait.FACE else 1 for trait in subset}
        return {trait: part / sum(parts.values()) for trait, part in parts.items()}

    def _weights(self, subset: Subset) -> dict[Trait, float]:
        return {trait: share**0.5 for trait, share in self.shares(subset).items()}


def _stacked(each: Sequence[Resident]) -> Resident:
    return each[0][None] if len(each) == 1 else library(each[0]).stack(each)


def _best_turns(kept: Resident, probes: Resident) -> tuple[Array, Array, Array]:
    """For templates' signs and probes×turns×4096: each pair's highest sum, its turn, and each probe's size."""
    sums = (kept @ probes.reshape(-1, BITS).T).reshape(len(kept), len(probes), -1)
    return fetched(library(sums).amax(sums, 2)), fetched(sums.argmax(2)), fetched(_size(probes[:, 0]))


@cache
def _reliabilities(length: int) -> Array:
    """The expected sizes of the activations that a template keeps. Their sum is what its own sample would score."""
    return np.array([-NormalDist().inv_cdf((rank + 0.5) / BITS / 2) for rank in range(length)], np.float32)


@one_blas_thread
def typical(hashes: Sequence[Array]) -> Array:
    """The mean of one trait's hashes, each turned to agree with the sample that agrees best with the rest."""
    stack = np.stack(hashes)
    upright = upright_place(stack.shape[1])
    agreement = stack @ stack[:, upright].T
    anchor = agreement.max(axis=1).sum(axis=0).argmax()
    turns = agreement[:, :, anchor].argmax(axis=1)
    # Of the turns that keep the samples together, take the one that leaves them upright on average.
    centred = turns - round(turns.mean()) + upright
    mean = stack[
        np.arange(len(stack)), centred if 0 <= centred.min() <= centred.max() < stack.shape[1] else turns
    ].mean(0)
    return np.asarray(mean * _size(stack[:, 0]).mean() / _size(mean))


def _size(activations: Resident) -> Resident:
    return library(activations).linalg.vector_norm(activations, axis=-1) / BITS**0.5
