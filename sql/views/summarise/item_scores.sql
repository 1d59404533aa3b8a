-- One row per run, item and condition. Repeats, and rows that repeat a question, are averaged here,
-- so that nothing downstream can count them as extra items. Items whose insight leaks are left out.
-- needs: counted_trials
-- computed once: true

with marked as (
    select
        counted_trials.*,
        is_doubtful is true and outcome != 'truncated' as is_in_doubt,
        -- What the reply would have been graded is not known. A new kind of such reply goes here.
        is_truncated or is_missing or is_retried or is_in_doubt as is_unknown,
        -- Whether a request hit the cache or went in a batch is no effect of its condition.
        case
            when discounts.run_id is null
                then (cost + coalesce(cache_saving, 0)) / coalesce(price_share, 1)
            when input_price is not null
                then prompt_tokens * input_price + completion_tokens * output_price
            else cost + discount * coalesce(cached_tokens, 0)
        end + coalesce(failed_cost, 0) as list_cost,
        hash(reported_model, upstream_provider, system_fingerprint, model_digest) as source
    from counted_trials
    left join cache_discounts as discounts using (run_id)
    left join (select fetch_id, price_share from stored.remote_batches where step = 'submitting')
        using (fetch_id)
)

select
    run_id,
    first_item_index as item_index,
    k,
    count(*) as n_trials,
    count(is_correct) as n_scored,
    count(*) filter (where outcome = 'unjudged') as n_unjudged,
    avg(is_correct::int) as accuracy,
    avg((is_exact_match and outcome != 'truncated')::int) as exact_accuracy,
    avg(prompt_tokens) as prompt_tokens,
    avg(completion_tokens) as output_tokens,
    avg(total_tokens) as total_tokens,
    avg(list_cost) as cost,
    min(fetched_at) as first_fetched_at,
    max(fetched_at) as last_fetched_at,
    count(*) filter (where outcome = 'pending') as n_pending,
    avg((is_correct and not is_unknown)::int) as accuracy_all_wrong,
    avg((is_correct or is_unknown)::int) as accuracy_all_right,
    avg(is_unknown::int) as unknown_share,
    avg(is_truncated::int) as truncated_share,
    avg(is_missing::int) as missing_share,
    avg(is_retried::int) as retried_share,
    avg(is_in_doubt::int) as doubtful_share,
    avg((outcome = 'truncated')::int) as capped_share,
    min(source) filter (where not is_missing) as server
from marked
group by run_id, first_item_index, k
order by run_id, first_item_index, k
