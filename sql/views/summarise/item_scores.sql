-- One row per run, item and condition. Repeats are averaged here, so that nothing downstream can
-- count them as extra items.
-- needs: scores
-- computed once: true
-- listed: summarise

select
    run_id,
    item_index,
    k,
    count(*) as n_trials,
    count(is_correct) as n_scored,
    count(*) filter (where outcome = 'unjudged') as n_unjudged,
    avg(is_correct::int) as accuracy,
    avg(is_exact_match::int) as exact_accuracy,
    avg(prompt_tokens) as prompt_tokens,
    avg(completion_tokens) as output_tokens,
    avg(total_tokens) as total_tokens,
    avg(cost) as cost,
    min(fetched_at) as first_fetched_at,
    max(fetched_at) as last_fetched_at
from scores
group by all
