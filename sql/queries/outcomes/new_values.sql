-- One outcome's rows of `outcome_values`. Python fills in the braces.
with measured as materialized (
    {measured}
)

select
    run_id, item_index, k, repeat_idx,
    {outcome_id} as outcome_id,
    coalesce(fetch_id, '') as fetch_id,
    -- This drops NaN and the infinities too. Larger values would overflow the variances.
    if(abs(value) <= 1e30, value, null) as value
from measured
inner join trials using (run_id, item_index, k, repeat_idx)
inner join stored.responses using (prompt_hash, model_key, repeat_idx);
