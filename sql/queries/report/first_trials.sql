-- The trials of a run's first item, one for each condition.
select k, trials.recipe, name, question_id, prompt_hash
from trials
inner join conditions using (run_id, k)
where run_id = ? and item_index = 0 and repeat_idx = 0
order by k;
