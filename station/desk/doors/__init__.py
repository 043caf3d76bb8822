"""Telling relays and other systems of events."""
