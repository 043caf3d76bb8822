"""Importing a staff list, a manifest or a folder: reading it, planning each person's change, and making it."""

from station.desk.importing.report import ImportReport
from station.desk.importing.run import import_people
from station.desk.importing.source import columns_in, read_source

__all__ = ["ImportReport", "columns_in", "import_people", "read_source"]
