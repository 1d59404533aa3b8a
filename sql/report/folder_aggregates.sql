-- One run's aggregate_summary.json: the original tool's keys, then irwh's.
with by_k as (
    select * exclude (run_id) from condition_summary where run_id = $run_id
)

select {
    'conditions': (select map_from_entries(list((k, by_k) order by k)) from by_k),
    'accuracy_by_k': (select map_from_entries(list((k, accuracy) order by k)) from by_k),
    'repetition_deltas': (
        select coalesce(to_json(map_from_entries(list((name, deltas) order by k))), '{}')
        from (select * exclude (run_id) from repetition_deltas where run_id = $run_id) as deltas
    ),
    'transition_counts': (
        select map_from_entries(list((label, n) order by label))
        from transition_counts
        where run_id = $run_id
    ),
    'total_cost': (select if(sum(n_unpriced) = 0, sum(total_cost), null) from by_k),
    'cost_currency': (select min(cost_currency) from by_k),
    'n_items': (select n_items * repeats from runs where run_id = $run_id),
    'n_missing': (select sum(n_missing) from by_k),
    'contrasts': (select coalesce(list(contrasts), []) from contrasts where run_id = $run_id)
}::json;
