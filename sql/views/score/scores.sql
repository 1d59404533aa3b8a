-- One row per trial, with its outcome, the rule or label that decided it, and its tokens and flags.
-- listed: score
-- computed once: true

with retries as (
    select
        prompt_hash,
        model_key,
        repeat_idx,
        bool_or(kind in ('blank', 'blank_reply', 'filtered')) as had_blank,
        sum(cost) as failed_cost
    from stored.failures
    group by all
),

replies as (
    select
        * exclude (raw_usage, cost_details),
        -- The cap of some services, such as xAI, leaves out reasoning. They count it apart from
        -- their own completion tokens.
        case
            when reasoning_tokens > 0
                then try_cast(raw_usage ->> 'completion_tokens' as bigint)
                    <= completion_tokens - reasoning_tokens
        end is true as is_reasoning_uncapped,
        case when cost_source = 'priced' then try_cast(cost_details ->> 'cache_saving' as double) end
            as cache_saving
    from stored.responses
),

joined as (
    select
        trials.*,
        responses.* exclude (prompt_hash, model_key, repeat_idx),
        evaluator,
        max_tokens,
        responses.prompt_hash is not null as has_response,
        token_threshold(max_tokens, max_token_warning_ratio) as warning_threshold,
        completion_tokens - if(is_reasoning_uncapped, reasoning_tokens, 0) as capped_tokens,
        state,
        had_blank,
        failed_cost,
        checked.run_id is not null as drops_leaks
    from trials
    -- After an inner join DuckDB would expect no rows, and hash the large side of the next one.
    left join runs using (run_id)
    left join replies as responses
        on trials.prompt_hash = responses.prompt_hash and trials.model_key = responses.model_key
        and trials.repeat_idx = responses.repeat_idx
    left join missing_requests as missing
        on trials.prompt_hash = missing.prompt_hash and trials.model_key = missing.model_key
        and trials.repeat_idx = missing.repeat_idx
    left join retries
        on trials.prompt_hash = retries.prompt_hash and trials.model_key = retries.model_key
        and trials.repeat_idx = retries.repeat_idx
    left join leak_checked_runs as checked on trials.run_id = checked.run_id
    -- The trials of a lost plan have no settings to be graded by.
    where evaluator is not null
),

-- A cut-off reply takes no label. The judge is asked about doubt, so its label is not for an
-- evaluator that never has any, such as `exact`.
labelled as (
    select
        grades.*,
        not is_cut_off and grades.is_correct is not null
        and (labelled_by = 'person' or evaluator = 'math' or is_doubtful)
        and labelled_by is not null as is_labelled,
        labelled_by,
        label_is_correct
    from stored.grades
    left join trial_labels using (run_id, item_index, k, repeat_idx, fetch_id)
)

select
    joined.run_id, joined.item_index, question_id, joined.k, recipe,
    joined.repeat_idx, prompt_hash, model_key, dataset_checksum, row_index,
    case
        when is_labelled and label_is_correct != grades.is_correct
            then if(label_is_correct, 'correct', 'wrong')
        when has_response then coalesce(grades.outcome, 'unjudged')
        when state = 'failed' then 'failed'
        else 'pending'
    end as outcome,
    if(is_labelled, label_is_correct, grades.is_correct) as is_correct,
    is_exact_match,
    recorded_is_correct,
    rule,
    predicted_answer,
    predicted_normalized,
    gold_normalized,
    pair_hash,
    finish_reason, reported_model, upstream_provider, system_fingerprint, model_digest,
    prompt_tokens, completion_tokens, reasoning_tokens,
    coalesce(grades.visible_output_tokens, joined.visible_output_tokens) as visible_output_tokens,
    total_tokens, is_usage_estimated,
    cost, cost_currency, cost_source,
    is_cut_off or if(has_response, coalesce(capped_tokens >= max_tokens, false), null)
        as hit_max_tokens,
    case
        when has_response
            then hit_max_tokens or coalesce(capped_tokens >= warning_threshold, false)
    end as near_max_tokens,
    case
        when has_response
            then coalesce(reasoning_tokens >= warning_threshold, false) and not is_reasoning_uncapped
    end as reasoning_near_limit,
    hit_max_tokens and not has_visible_text as no_visible_output_at_limit,
    latency_s, joined.fetch_id, fetched_at,
    cached_tokens,
    failed_cost,
    has_stated_answer,
    has_response and had_blank is true as is_retried,
    has_leaking_insight and drops_leaks as is_leaked,
    grades.is_doubtful and not is_labelled as is_doubtful,
    case when is_labelled then labelled_by when grades.is_correct is not null then 'rule' end
        as graded_by,
    grades.is_correct as rule_is_correct,
    grades.is_doubtful as rule_is_doubtful,
    cache_saving
from joined
left join labelled as grades
    on joined.run_id = grades.run_id and joined.item_index = grades.item_index
    and joined.k = grades.k and joined.repeat_idx = grades.repeat_idx
    and joined.evaluator = grades.evaluator
    and if(has_response, coalesce(joined.fetch_id, ''), null) = grades.fetch_id
