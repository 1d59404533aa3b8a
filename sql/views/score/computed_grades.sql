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
        -- What a reply said before it was cut off may have been a guess.
        not is_cut_off and coalesce(is_match, checker_is_correct) as is_correct
    from rule_grades
    left join checked using (pair_hash)
),

leaks as (
    select distinct run_id, item_index, true as has_leaking_insight
    from trials
    semi join leaking_insights using (dataset_checksum, row_index)
    where skill_row_index = row_index
)

select
    run_id, item_index, k, repeat_idx, evaluator, fetch_id,
    case
        when is_correct is null then 'unjudged'
        when is_correct then 'correct'
        when is_cut_off then 'truncated'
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
    visible_output_tokens,
    is_stated as has_stated_answer,
    coalesce(has_leaking_insight, false) as has_leaking_insight,
    not is_cut_off and rule in ('timeout', 'checker_error') as is_doubtful
from decided
left join leaks using (run_id, item_index)
