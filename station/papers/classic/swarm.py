"""Kennedy and Eberhart's binary particle swarm optimisation (PSO), for a baseline."""

import numpy as np
from scipy.special import expit

from station.papers.classic.backtracking import BitSpace, Cost, Random
from station.support.arrays import Array

_PULL, _TOP_SPEED = 2, 4


def swarm_search(cost: Cost, space: BitSpace, random: Random, *, size: int, iterations: int) -> Array:
    """The bits of least cost. A particle's velocity is the log-odds of each of its bits."""
    positions = space.draw(random, size)
    velocities, bests, costs = np.zeros(positions.shape), positions.astype(np.float64), cost(positions)
    for _ in range(iterations):
        for target in (bests, bests[costs.argmin()]):
            velocities += _PULL * random.random(positions.shape) * (target - positions)
        velocities = velocities.clip(-_TOP_SPEED, _TOP_SPEED)
        positions = random.random(positions.shape) < expit(velocities)
        new_costs = cost(positions)
        better = new_costs < costs
        bests[better], costs[better] = positions[better], new_costs[better]
    return np.asarray(bests[costs.argmin()] > 0)
