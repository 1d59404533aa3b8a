-- The rows of per_item_summary.jsonl for a range of one run's items.
select * replace (number_or_text(difficulty) as difficulty)
from per_item_summary
where run_id = $run_id and item_index between $first and $last
order by item_index, repeat_idx;
