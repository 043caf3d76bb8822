"""The two papers as they were written, with their tables. The desk depends on none of it."""
