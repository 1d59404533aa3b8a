"""Score: the symbolic verdicts that the scoring views join."""
