"""The classic matchers' names for `station evaluate --matcher`, and where their factories are. Quick to import."""

_ROWS = "station.classic.rows"
_LOG_GABOR = ("", "-hough", "-unselected", "-feature", "-score", "-decision", "-concatenation", "-svm", "-pso-svm")
_GABOR = ("serial-pca", "serial-lda", "parallel-pca", "parallel-lda", "cca-pca", "cca-lda", "dca")

MATCHERS: dict[str, str] = {
    **{f"classic{ending}": f"{_ROWS}:log_gabor_matcher" for ending in _LOG_GABOR},
    **{f"classic-deep-{level}": f"{_ROWS}:deep_matcher" for level in ("score", "decision")},
    **{f"gabor-{fusion}": f"{_ROWS}:gabor_matcher" for fusion in _GABOR},
}
