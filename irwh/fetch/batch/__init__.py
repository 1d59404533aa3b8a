"""Requests in batches: `files` for an engine on a cluster, and `run` for a service's Batch API.

Both write `entries` and read `results`. `submit`, `watch` and `search` are the steps of `run`.
"""
