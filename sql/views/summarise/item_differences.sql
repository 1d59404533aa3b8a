-- One row per run, contrast and item that its estimate rests on.
-- needs: contrasts, paired_items
-- computed once: true

select
    run_id,
    contrast_id,
    item_index,
    d,
    d_exact,
    d_prompt_tokens,
    d_output_tokens,
    d_total_tokens,
    d_cost,
    days_apart
from paired_items
inner join (select run_id, contrast_id, end_index from contrasts) using (run_id, contrast_id)
where d is not null and item_index < end_index
