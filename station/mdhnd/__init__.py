"""Fusion and hashing, the BCH code and its decoders, templates and scoring."""
