"""From a threshold back to the false match rate that it aims at."""

import numpy as np

from station.mdhnd.calibration import threshold_for

_EXPONENTS = np.linspace(-40, 0.99, 821)
_THRESHOLDS = [threshold_for(10**exponent) for exponent in _EXPONENTS]


def fmr_at(threshold: float) -> float:
    return float(10 ** np.interp(threshold, _THRESHOLDS, _EXPONENTS))
