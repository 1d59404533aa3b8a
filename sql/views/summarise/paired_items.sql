-- One row per run, contrast and planned item. `d` is null unless the item is scored under all of
-- the contrast's conditions. A fixed sample has none until all its answers are graded, since the
-- hard ones are graded last.
-- needs: contrast_designs, item_scores
-- computed once: true

with terms as (
    select
        run_id, contrast_id, is_sequential, len(weights) as n_terms,
        unnest(weights, recursive := true)
    from contrast_designs
),

cells as (
    select
        *,
        not is_sequential and max(n_unjudged) over (partition by run_id, k) > 0 as is_blocked
    from terms
    inner join item_scores using (run_id, k)
),

summed as (
    select
        run_id,
        contrast_id,
        item_index,
        count(accuracy) filter (where not is_blocked) = n_terms as is_paired,
        is_paired and count(output_tokens) = n_terms as has_tokens,
        min(server) != max(server) as is_mixed,
        sum(n_pending + n_unjudged) > 0 as is_waiting,
        if(is_mixed, list({server: server, weight: weight}), null) as servers,
        -- Rounded, so that weights that cancel leave exactly 0.
        if(is_paired, round(sum(weight * accuracy), 12), null) as d,
        if(is_paired, round(sum(weight * exact_accuracy), 12), null) as d_exact,
        round(sum(weight * accuracy_all_wrong), 12) as d_all_wrong,
        round(sum(weight * accuracy_all_right), 12) as d_all_right,
        if(is_mixed, null, d) as d_same_server,
        round(sum(weight * truncated_share), 12) as d_truncated,
        round(sum(weight * missing_share), 12) as d_missing,
        round(sum(weight * retried_share), 12) as d_retried,
        round(sum(weight * doubtful_share), 12) as d_doubtful,
        avg(unknown_share) as unknown_share,
        avg(truncated_share) as truncated_share,
        avg(missing_share) as missing_share,
        avg(doubtful_share) as doubtful_share,
        avg(capped_share) as capped_share,
        avg(accuracy) as accuracy,
        avg(exact_accuracy) as exact_accuracy,
        if(has_tokens, sum(greatest(weight, 0) * output_tokens), null) as treated_tokens,
        if(has_tokens, sum(greatest(-weight, 0) * output_tokens), null) as baseline_tokens,
        treated_tokens - baseline_tokens as d_output_tokens,
        if(count(prompt_tokens) = n_terms, sum(weight * prompt_tokens), null) as d_prompt_tokens,
        if(count(total_tokens) = n_terms, sum(weight * total_tokens), null) as d_total_tokens,
        if(count(cost) = n_terms, sum(weight * cost), null) as d_cost,
        epoch(max(last_fetched_at) - min(first_fetched_at)) / 86400 as days_apart
    from cells
    group by run_id, contrast_id, item_index, n_terms
    having count(*) = n_terms
)

-- In a fixed order, so that sums over these rows have the same last digits every time.
select * exclude (is_paired, has_tokens, is_mixed)
from summed
order by run_id, contrast_id, item_index
