-- The graded trials that `trial_cases` lacks.
select trials.*
from trials
semi join (
    from grades anti join trial_cases using (run_id, item_index, k, repeat_idx, fetch_id)
) using (run_id, item_index, k, repeat_idx);
