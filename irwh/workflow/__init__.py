"""What each command does, as a library call that strings the stages together."""
