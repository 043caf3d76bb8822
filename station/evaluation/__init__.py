"""Error rates and reports for a manifest of samples."""
