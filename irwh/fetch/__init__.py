"""Fetch: pending requests into `responses` and `failures`.

`run` wires one fetch together. `sender` and its parts (`backlog`, `retry`, `circuit_breaker`,
`concurrency`, `pacing`, `recorder`) know only requests: no config, run or warehouse.
"""
