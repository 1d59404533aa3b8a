-- Each problem of a dataset in file order, with the reason, if any, why a run cannot use it.
select
    row_index,
    case
        when $has_insights and skill_text is null then 'no insight'
        when $leakage = 'substring' and holds_answer(skill_text, gold_text(answer, choices))
            then 'answer is a substring of the insight'
        when $leakage = 'drop' and row_index in (
            select row_index from leaking_problems
            where dataset_checksum = $checksum and $leakage = 'drop'
        ) then 'insight states the answer'
    end as cause
from problems
where dataset_checksum = $checksum
order by row_index;
