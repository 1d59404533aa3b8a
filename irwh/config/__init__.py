"""Configs: reading them, checking them, and what identifies a model and a recipe."""
