-- One row per run and repetition: its mean differences from its baseline, over the items scored
-- under both. `name` is its key in aggregate_summary.json, such as 1_to_2.
-- needs: condition_pairs, item_scores

with paired as (
    select
        pairs.run_id,
        pairs.k,
        count(*) as n,
        if(
            sum(treated.n_unjudged + baseline.n_unjudged) = 0,
            avg(treated.accuracy - baseline.accuracy),
            null
        ) as accuracy_delta,
        avg(treated.output_tokens - baseline.output_tokens) as mean_completion_tokens_delta,
        avg(treated.total_tokens - baseline.total_tokens) as mean_total_tokens_delta,
        avg(treated.cost - baseline.cost) as mean_cost_delta
    from condition_pairs as pairs
    inner join item_scores as treated using (run_id, k)
    inner join item_scores as baseline
        on baseline.run_id = pairs.run_id
        and baseline.k = pairs.baseline_k
        and baseline.item_index = treated.item_index
    where pairs.kind = 'repetition'
        and treated.missing_share < 1 and baseline.missing_share < 1
    group by all
)

select
    run_id,
    baseline_k,
    k,
    baseline_k || '_to_' || k as name,
    coalesce(n, 0) as n,
    paired.* exclude (run_id, k, n),
    label,
    dataset
from condition_pairs
inner join run_labels using (run_id)
left join paired using (run_id, k)
where kind = 'repetition'
order by run_id, k
