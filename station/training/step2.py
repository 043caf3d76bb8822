"""Step 2: a conventional decoder gives each subject's most common codeword, as the label for step 3."""

from dataclasses import dataclass

import numpy as np

from station.mdhnd.bch import BCH
from station.mdhnd.soft_decoding import chase, discrepancy, hard, ordered_statistics
from station.support.arrays import Array
from station.training.lists import members


@dataclass(frozen=True)
class Yield:
    """Shares: of samples that decoded at all, of subjects with such a sample, of samples that gave their label."""

    samples_decoded: float
    subjects_decoded: float
    samples_at_label: float


def ground_truth(code: BCH, values: Array, subjects: Array) -> tuple[Array, Yield]:
    """Each sample's label. Of equally common codewords, the one nearest the subject's mean code is taken.

    The paper does not foresee a subject with no decoded sample. Ordered statistics then decodes the mean code.
    """
    words, found = chase(code, values)
    labels, decoded = np.empty_like(words), []
    for own in members(subjects):
        mean = values[own].mean(axis=0, keepdims=True)
        candidates, counts = np.unique(words[own][found[own]], axis=0, return_counts=True)
        decoded.append(len(candidates) > 0)
        commonest = candidates[counts == counts.max()] if decoded[-1] else ordered_statistics(code, mean, mean)
        labels[own] = commonest[discrepancy(mean, commonest).argmin()]
    return labels, Yield(float(found.mean()), float(np.mean(decoded)), float((words == labels).all(axis=1).mean()))


def reliability(values: Array, subjects: Array) -> float:
    """The log odds that a bit agrees with the mean of its subject's other samples."""
    groups = [values[own] for own in members(subjects) if len(own) > 1]
    wrong = np.concatenate([hard(own) != hard(own.sum(axis=0) - own) for own in groups]).mean().clip(0.01, 0.49)
    return float(np.log((1 - wrong) / wrong))
