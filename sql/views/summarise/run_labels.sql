-- One row per run, with the columns that the summaries carry so that a query needs no join.

select run_id, label, dataset from runs
