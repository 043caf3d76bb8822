"""Classic fusion: log-Gabor features, joined at the feature, score and decision levels."""
