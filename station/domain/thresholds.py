"""The one scale of distances, and the threshold on it that aims at a false match rate."""

import math
from statistics import NormalDist

DEFAULT_FMR = 1e-4
# The tails are fitted on too few pairs to read 1e-4 off, so every threshold aims this many times lower.
SAFETY = 10
# The standard deviations inside the impostors' tail at which a distance is halfway from a stranger's 0.5 to 0.
HALFWAY = 6
# Further along the scale than this, rates are too small for a float.
_MOST_SHARE = 0.8


def threshold_for(fmr: float) -> float:
    deviations = -NormalDist().inv_cdf(fmr / SAFETY)
    return (1 - deviations / (abs(deviations) + HALFWAY)) / 2


def fmr_at(threshold: float) -> float:
    """The inverse of `threshold_for`."""
    share = min(max(1 - 2 * threshold, -_MOST_SHARE), _MOST_SHARE)
    deviations = HALFWAY * share / (1 - abs(share))
    return SAFETY * math.erfc(deviations / math.sqrt(2)) / 2
