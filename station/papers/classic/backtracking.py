"""Civicioglu's backtracking search algorithm (BSA), over real numbers or bits."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from station.support.arrays import Array

Random = np.random.Generator
# From individuals×dimensions to a cost for each individual.
Cost = Callable[[Array], Array]


@dataclass(frozen=True)
class Box:
    """Real numbers between two bounds. F is `amplitude` times a normal deviate, drawn afresh for each generation."""

    dimensions: int
    low: float = 0
    high: float = 1
    amplitude: float = 1

    def draw(self, random: Random, count: int) -> Array:
        return random.uniform(self.low, self.high, (count, self.dimensions))

    def trials(self, random: Random, population: Array, history: Array, crossed: Array) -> Array:
        """T = P + map·F·(oldP − P). What leaves the box is drawn again."""
        moved = population + crossed * self.amplitude * random.standard_normal() * (history - population)
        return np.where((moved < self.low) | (moved > self.high), self.draw(random, len(moved)), moved)


@dataclass(frozen=True)
class BitSpace:
    dimensions: int

    def draw(self, random: Random, count: int) -> Array:
        return random.random((count, self.dimensions)) < 0.5

    def trials(self, _random: Random, population: Array, history: Array, crossed: Array) -> Array:
        """The same equation with F = 1, in AND and OR."""
        return np.asarray((population & ~crossed) | (history & crossed))


def backtracking_search(
    cost: Cost,
    space: Box | BitSpace,
    random: Random,
    *,
    size: int,
    iterations: int,
    patience: float = 300,
    goal: float = -math.inf,
) -> Array:
    """The individual of least cost. It stops early at `goal`, or after `patience` evaluations without a better one."""
    population, history = space.draw(random, size), space.draw(random, size)
    costs, fruitless = cost(population), 0
    for _ in range(iterations):
        best = costs.min()
        if best <= goal or fruitless >= patience:
            break
        history = random.permutation(population if random.random() < 0.5 else history)
        trials = space.trials(random, population, history, _crossover_map(random, size, space.dimensions))
        trial_costs = cost(trials)
        better = trial_costs < costs
        population[better], costs[better] = trials[better], trial_costs[better]
        fruitless = 0 if costs.min() < best else fruitless + size
    return np.asarray(population[costs.argmin()])


def _crossover_map(random: Random, size: int, dimensions: int) -> Array:
    """At a mix rate of 1: each individual changes in a random share of its dimensions, or each in just one."""
    changes = random.integers(1, dimensions + 1, (size, 1)) if random.random() < 0.5 else 1
    return random.permuted(np.broadcast_to(np.arange(dimensions) < changes, (size, dimensions)), axis=1)
