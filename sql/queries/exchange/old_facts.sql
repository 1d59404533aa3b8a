-- What the rows in `old_rows` say of their run, and a hash of their content.
select
    max(run_id) as run_id, max(experiment_name) as experiment_name, max(dataset) as dataset,
    max(mode) as mode, max(provider) as provider, max(model) as model,
    max(token_limit.max_tokens) as max_tokens,
    max(token_limit.warning_ratio) as max_token_warning_ratio,
    max(repeat_idx) + 1 as repeats, count(distinct question_id) as n_items,
    list(distinct k order by k) as k_values,
    bit_xor(content_hash)::varchar as content
from computed.old_rows;
