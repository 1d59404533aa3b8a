-- For each of some runs, its aggregate_summary.json: the original tool's keys, then irwh's.
with by_k as (
    select
        run_id,
        map_from_entries(list((k, struct_pack(*columns(* exclude (run_id)))) order by k)) as summaries,
        map_from_entries(list((k, accuracy) order by k)) as accuracies,
        sum(n_missing) as n_missing
    from condition_summary
    group by run_id
),

deltas as (
    select
        run_id,
        map_from_entries(list((name, struct_pack(*columns(* exclude (run_id)))) order by k)) as deltas
    from repetition_deltas
    group by run_id
),

transitions as (
    select run_id, map_from_entries(list((label, n) order by label)) as counts
    from transition_counts
    group by run_id
),

tests as (
    select run_id, list(contrasts order by contrast_id) as tests from contrasts group by run_id
)

select
    run_id,
    {
        'conditions': by_k.summaries,
        'accuracy_by_k': by_k.accuracies,
        'repetition_deltas': coalesce(to_json(deltas.deltas), '{}'),
        'transition_counts': transitions.counts,
        'total_cost': run_costs.total_cost,
        'cost_currency': run_costs.cost_currency,
        'n_items': runs.n_items * runs.repeats,
        'n_missing': by_k.n_missing,
        'contrasts': coalesce(tests.tests, [])
    }::json
from runs
left join by_k using (run_id)
left join deltas using (run_id)
left join transitions using (run_id)
left join tests using (run_id)
left join run_costs using (run_id)
where run_id in (select unnest(?::varchar[]));
