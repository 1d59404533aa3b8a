-- The columns of `custom_scores`, with no rows.
select
    null::varchar as run_id,
    null::bigint as item_index,
    null::int as k,
    null::int as repeat_idx,
    null::struct(rule varchar, is_match boolean, is_doubtful boolean) as custom_decision,
    null::varchar as custom_answer,
    null::varchar as custom_form,
    null::varchar as custom_gold
where false;
