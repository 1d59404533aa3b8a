-- One row per answered trial: its built-in evaluator's grade, from the SQL rules or else from the
-- checker's verdict.

with checked as (
    select
        pair_hash,
        is_correct as checker_is_correct,
        rule as checker_rule,
        is_doubtful as checker_is_doubtful
    from stored.verdicts
    where version = checker_version()
)

select
    rule_grades.* replace (coalesce(rule, checker_rule) as rule),
    -- What a reply said before it was cut off may have been a guess.
    not is_cut_off and coalesce(is_match, checker_is_correct) as default_is_correct,
    not is_cut_off and not default_is_correct and (
        checker_is_doubtful is true
        or rule in ('form', 'too_long')
        or evaluator not in ('exact', 'boxed', 'text-solution')
        and has_ambiguous_separator(predicted_answer, gold_normalized)
    ) is true as default_is_doubtful
from rule_grades
left join checked using (pair_hash)
