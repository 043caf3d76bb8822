"""The API: what the window, the commands and other programs call."""

from station.desk.api import Desk

__all__ = ["Desk"]
