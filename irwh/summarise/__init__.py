"""Summarise: reading the summary and statistics views for chosen runs."""
