"""Image files and cameras: the only ways that pixels enter."""
