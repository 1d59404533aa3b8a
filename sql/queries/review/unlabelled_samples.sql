-- For each run, the fewest distinct replies that people must label to finish one more sample.
select run_id, min(n_left) as n_left
from (
    select run_id, count(distinct case_hash) as n_left
    from sampled_trials
    where graded_by != 'person'
    group by run_id, sample_hash
)
group by run_id;
