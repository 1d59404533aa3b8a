-- The latest plans of some runs, with the contrasts and history in the JSON list $changes. Each is
-- dated just after the plan that it replaces, so that the run keeps its place among the others.
with changes as (
    select unnest(
        from_json(
            $changes,
            '[{"run_id": "text",
               "named_contrasts": [{"name": "text", "k": "integer", "weight": "double"}],
               "primary_contrasts": ["text"],
               "earlier_contrasts": [{"signature": "text", "role": "text"}],
               "answered_ks": ["integer"],
               "n_samples": "integer"}]'
        ),
        max_depth := 2
    )
)

select
    runs.* exclude (
        is_archived, named_contrasts, primary_contrasts, earlier_contrasts, answered_ks, n_samples
    ) replace (planned_at + interval 1 microsecond as planned_at),
    changes.* exclude (run_id)
from runs
inner join changes using (run_id);
