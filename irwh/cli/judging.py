"""The command that has a model decide doubtful replies."""
