"""Drawn people, for the demo and the tests. None resembles a real person by design."""
