-- The scored trials of one item of a run, each with its condition's name.
select scores.*, conditions.name
from scores
inner join conditions using (run_id, k)
where run_id = ? and question_id = ?
order by k, repeat_idx;
