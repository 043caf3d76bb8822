"""Identification: each person's first row is enrolled, and every other row is searched for."""

from dataclasses import dataclass

import numpy as np

from station.evaluation.rates import Curve
from station.support.arrays import Array


@dataclass(frozen=True)
class Searches:
    """For each probe: its person, that person's rank and distance, and the distance of the nearest other person.

    A tie counts against the probe. A probe that could not be compared with its own person has an infinite rank.
    """

    people: Array
    ranks: Array
    own: Array
    nearest_other: Array

    @classmethod
    def of(cls, distances: Array, people: Array) -> Searches:
        """`people` numbers each row's person from 0."""
        enrolled = np.unique(people, return_index=True)[1]
        probes = np.setdiff1d(np.arange(len(people)), enrolled)
        others, mated = distances[np.ix_(enrolled, probes)], (people[probes], np.arange(len(probes)))
        own, others[mated] = others[mated], np.nan
        ranks = np.where(np.isnan(own), np.inf, 1 + (others <= own).sum(axis=0))
        return cls(people[probes], ranks, own, np.fmin.reduce(others))

    def of_probes(self, probes: Array) -> Searches:
        return Searches(self.people[probes], self.ranks[probes], self.own[probes], self.nearest_other[probes])

    def cmc(self, ranks: int) -> Array:
        """The share of probes whose person is among the nearest 1, 2, … `ranks`."""
        return (self.ranks[:, None] <= np.arange(1, ranks + 1)).mean(axis=0)

    def open_set(self) -> Curve | None:
        """False positive against false negative identification rates; None if no probe met another person.

        Each probe is searched for twice: with its person enrolled, who must come first, and without.
        """
        strangers = self.nearest_other[~np.isnan(self.nearest_other)]
        return Curve.of(np.where(self.ranks == 1, self.own, np.nan), strangers) if len(strangers) else None
