"""`irwh view`: the warehouse in a browser."""
