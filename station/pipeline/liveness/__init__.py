"""Whether a live head is before the camera: a challenge of a few turns, along one unbroken track."""
