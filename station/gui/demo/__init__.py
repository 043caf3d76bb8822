"""The station on drawn people."""
