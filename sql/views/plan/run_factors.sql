-- One row per run and factor of its study's grid, with the level that the run has.
-- listed: plan

select run_id, unnest(factors, recursive := true) from runs
