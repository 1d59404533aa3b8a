-- One row per run and condition: the replies that the judge and people decided, and how many of
-- those the rules had graded otherwise.
-- needs: scores

select
    run_id,
    k,
    scores.recipe,
    conditions.name,
    count(*) filter (where graded_by = 'model') as n_by_judge,
    count(*) filter (where graded_by = 'model' and is_correct > rule_is_correct)
        as n_judge_to_right,
    count(*) filter (where graded_by = 'model' and is_correct < rule_is_correct)
        as n_judge_to_wrong,
    count(*) filter (where graded_by = 'person') as n_by_people,
    count(*) filter (where graded_by = 'person' and is_correct > rule_is_correct)
        as n_people_to_right,
    count(*) filter (where graded_by = 'person' and is_correct < rule_is_correct)
        as n_people_to_wrong,
    count(*) filter (where is_doubtful) as n_doubtful
from scores
left join conditions using (run_id, k)
group by all
