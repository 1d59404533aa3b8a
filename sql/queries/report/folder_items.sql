-- The rows of per_item_summary.jsonl for some runs.
select * replace (number_or_text(difficulty) as difficulty)
from per_item_summary
where run_id in (select unnest(?::varchar[]))
order by run_id, item_index, repeat_idx;
