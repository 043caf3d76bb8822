"""Locate, align, assess and embed a face."""
