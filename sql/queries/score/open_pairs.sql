-- The distinct pairs of answers that the SQL rules left open, and that the checker has not seen.
select distinct on (pair_hash)
    pair_hash, gold_normalized, predicted_normalized, context, math_choices, math_accepted,
    question, short_reply, is_stated
from rule_grades
anti join (from stored.verdicts where version = checker_version()) using (pair_hash)
where pair_hash is not null;
