-- One row per answered trial: its grade, by a built-in evaluator or the user's own.
-- This reads every reply, so irwh keeps a copy in `grades`, which is what `scores` joins.

with decided as (
    select
        * replace (
            if(is_custom, coalesce(custom_decision.rule, 'broken_evaluator'), rule) as rule,
            if(is_custom, custom_answer, predicted_answer) as predicted_answer,
            if(is_custom, custom_form, predicted_normalized) as predicted_normalized,
            if(is_custom, custom_gold, gold_normalized) as gold_normalized
        ),
        not is_cut_off and if(is_custom, custom_decision.is_match, default_is_correct)
            as is_correct,
        not is_cut_off and if(is_custom, custom_decision.is_doubtful, default_is_doubtful) is true
            as is_doubtful
    from built_in_grades
    left join custom_scores using (run_id, item_index, k, repeat_idx)
),

leaks as (
    select run_id, item_index, true as has_leaking_insight from leaking_items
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
    is_doubtful
from decided
left join leaks using (run_id, item_index)
