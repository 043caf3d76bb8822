"""Small helpers that know nothing of biometrics: the clock, files, translation, threads and progress."""
