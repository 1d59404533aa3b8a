-- Each judge, with the number of trials on which its label holds.
with latest as (
    select case_hash, arg_max(judge_label, labelled_at) as judge_label
    from labels
    where graded_by = 'model'
    group by case_hash
)

select judge_label, count(*) as n_trials
from reviewable_trials
inner join latest using (case_hash)
where graded_by = 'model'
group by judge_label
order by n_trials desc, judge_label;
