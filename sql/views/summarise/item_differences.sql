-- One row per run, contrast and item that is usable under all of the contrast's conditions.
-- needs: contrast_designs, usable_scores
-- computed once: true
-- listed: summarise

with terms as (
    select run_id, contrast_id, len(weights) as n_terms, unnest(weights, recursive := true)
    from contrast_designs
)

select
    run_id,
    contrast_id,
    item_index,
    -- Rounded, so that weights that cancel leave exactly 0.
    round(sum(weight * accuracy), 12) as d,
    round(sum(weight * exact_accuracy), 12) as d_exact,
    if(count(prompt_tokens) = n_terms, sum(weight * prompt_tokens), null) as d_prompt_tokens,
    if(count(output_tokens) = n_terms, sum(weight * output_tokens), null) as d_output_tokens,
    if(count(total_tokens) = n_terms, sum(weight * total_tokens), null) as d_total_tokens,
    if(count(cost) = n_terms, sum(weight * cost), null) as d_cost,
    epoch(max(last_fetched_at) - min(first_fetched_at)) / 86400 as days_apart
from terms
inner join usable_scores using (run_id, k)
group by run_id, contrast_id, item_index, n_terms
having count(*) = n_terms
