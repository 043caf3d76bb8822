"""Plain values and the rules that hold within them: traits, people, settings and verdicts."""
