-- One row per trial in `old_rows`, with the short columns of `trials`, `responses` and `failures`.
select
    $run_id as run_id,
    $model_key as model_key,
    $model_key as fetch_id,
    $checksum as dataset_checksum,
    $seed::bigint as seed,
    -- The recorded 16 digits, then the trial: two trials with one prompt had two responses.
    rpad(coalesce(old.prompt_hash, ''), 16, '0')
    || left(sha256(old.k || ':' || old.question_id), 48) as prompt_hash,
    items.row_index as item_index,
    items.row_index,
    items.row_index as skill_row_index,
    old.question_id,
    old.k,
    conditions.recipe,
    old.repeat_idx,
    old.prompt_chars,
    old.skill_source_id,
    old.retrieval_score,
    old.is_correct as recorded_is_correct,
    old.is_answered,
    old.line_number,
    old.finish_reason,
    old.usage.prompt_tokens,
    old.usage.completion_tokens,
    old.usage.reasoning_tokens,
    old.usage.visible_output_tokens,
    old.usage.total_tokens,
    old.usage.estimated as is_usage_estimated,
    old.usage.raw_usage,
    old.cost,
    old.cost_currency,
    if(old.cost is null, null, 'reported') as cost_source,
    old.cost_details,
    old.latency_s,
    old.rate_limit_sleep_s,
    old.attempts,
    coalesce(old.attempts, 1) as attempt,
    if(coalesce(old.error, '') = '', 'blank_reply', 'recorded_error') as kind,
    coalesce(nullif(old.error, ''), 'a blank response with no error') as message
from computed.old_rows as old
inner join computed.old_items as items using (question_id)
inner join conditions on conditions.run_id = $run_id and old.k = conditions.k
order by items.row_index, old.repeat_idx, old.k;
