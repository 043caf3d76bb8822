"""From pixels to checked samples."""
