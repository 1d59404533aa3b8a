"""Score: the checker's verdicts that the scoring views join."""
