"""The names that `--matcher` takes. Nothing here is slow to import."""

from station.papers.mdhnd.variants import VARIANTS

DEFAULT_MATCHER = "mdhnd"
_ENDINGS = ("", "-hough", "-unselected", "-feature", "-score", "-decision", "-concatenation", "-svm", "-pso-svm")
_FUSIONS = ("serial-pca", "serial-lda", "parallel-pca", "parallel-lda", "cca-pca", "cca-lda", "dca")
LOG_GABOR_MATCHERS = tuple(f"classic{ending}" for ending in _ENDINGS)
DEEP_MATCHERS = ("classic-deep-score", "classic-deep-decision")
GABOR_MATCHERS = tuple(f"gabor-{fusion}" for fusion in _FUSIONS)
CLASSIC_MATCHERS = (*LOG_GABOR_MATCHERS, *DEEP_MATCHERS, *GABOR_MATCHERS)
MATCHERS = (DEFAULT_MATCHER, *VARIANTS, *CLASSIC_MATCHERS)
