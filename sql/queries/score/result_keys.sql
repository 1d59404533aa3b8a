-- The trials of some runs, numbered in the order in which their results are written.
select *, row_number() over (order by run_id, item_index, repeat_idx, k) - 1 as position
from (
    select
        run_id, item_index, repeat_idx, k, prompt_hash, model_key,
        dataset_checksum, row_index, skill_row_index, insight_hash
    from trials
    where run_id in (select unnest({run_ids}::varchar[]))
);
