-- One row per item of a run, with the attempt that its card is written from: the first repeat under
-- the lowest k that shows no insight or, if all do, under the lowest k. No other reply stands in for
-- a missing one, since the card would be bought again when that arrived.
with baseline as (
    select k
    from conditions
    where run_id = $run_id
    order by list_has_any(parts, ['i', 'other']) or contains(layout, '{1}') is true, k
    limit 1
)

select
    row_index,
    if(outcome in ('pending', 'failed'), null, prompt_hash) as prompt_hash,
    model_key,
    case
        when outcome = 'truncated' then 'cut off before it finished'
        when is_doubtful or is_correct is null then null
        when is_correct then 'right'
        else 'wrong'
    end as verdict
from scores
semi join baseline using (k)
where run_id = $run_id and repeat_idx = 0
order by item_index;
