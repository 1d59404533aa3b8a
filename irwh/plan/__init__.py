"""Plan: a config into `trials` and `prompts`."""
