-- One row per answered trial: its grade, from the SQL rules or else from the checker's verdict.
-- This reads every reply, so irwh keeps a copy in `grades`, which is what `scores` joins.

with checked as (
    select pair_hash, is_correct as checker_is_correct, rule as checker_rule
    from stored.verdicts
    where version = checker_version()
),

decided as (
    select
        * replace (coalesce(rule, checker_rule) as rule),
        coalesce(is_match, checker_is_correct) as is_correct
    from rule_grades
    left join checked using (pair_hash)
)

select
    run_id, item_index, k, repeat_idx, evaluator, fetch_id,
    case
        when is_correct is null then 'unjudged'
        when is_correct then 'correct'
        when is_cut_off and (rule = 'no_answer' or not is_stated) then 'truncated'
        when rule = 'no_answer' then 'no_answer'
        else 'wrong'
    end as outcome,
    is_correct,
    is_exact_match,
    rule,
    if(rule = 'no_answer', null, predicted_answer) as predicted_answer,
    if(rule = 'no_answer', null, predicted_normalized) as predicted_normalized,
    gold_normalized,
    pair_hash,
    is_cut_off,
    has_visible_text,
    visible_output_tokens
from decided
