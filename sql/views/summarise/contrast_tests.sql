-- One row per run, contrast and grading (the run's evaluator, or exact match): its unadjusted test.
-- needs: contrast_designs, decisions, item_differences
-- computed once: true

with differences as (
    select
        run_id,
        contrast_id,
        is_exact,
        reach,
        margin,
        is_binary,
        is_sequential,
        if(is_exact, item.d_exact, item.d) as d,
        item_index <= decided_at_item as is_early
    from contrast_designs
    cross join (values (false), (true)) as gradings (is_exact)
    left join decisions using (run_id, contrast_id)
    left join item_differences as item using (run_id, contrast_id)
)

from effects('differences')
