-- An imported run's trials, and how many of them are graded otherwise than the original tool did.
select
    count(*) as n_trials,
    count(*) filter (outcome = 'failed') as n_failed,
    count(*) filter (is_correct and not recorded_is_correct) as n_now_correct,
    count(*) filter (recorded_is_correct and not is_correct) as n_now_wrong
from scores
where run_id = ?;
