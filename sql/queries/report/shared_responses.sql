-- How many stored responses two runs both use.
select count(*) from (
    select 1 from scores
    where outcome not in ('failed', 'pending') and run_id in ?
    group by prompt_hash, model_key, repeat_idx
    having min(run_id) != max(run_id)
);
