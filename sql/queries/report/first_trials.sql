-- The trials of a run's first item, one for each condition.
select k, recipe, question_id, prompt_hash
from trials
where run_id = ? and item_index = 0 and repeat_idx = 0
order by k;
