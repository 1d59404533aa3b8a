"""Fetch: `pending` into `responses` and `failures`."""
