-- `scores` as it would be with no label. The statistics do not tell `wrong` from `no_answer`.
select * replace (
    if(is_correct != rule_is_correct, if(rule_is_correct, 'correct', 'wrong'), outcome) as outcome,
    rule_is_correct as is_correct,
    rule_is_doubtful as is_doubtful
)
from memory.main.scores;
