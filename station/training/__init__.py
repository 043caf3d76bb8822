"""A recipe for each shipped weight file. Run `python -m station.training --help`."""
