-- The counts of `Verdicts`, from `computed.judge_verdicts`.
select
    count(*) as n_cases,
    count(*) filter (where is_correct) as n_correct,
    count(*) filter (where not is_correct) as n_incorrect,
    count(*) filter (where has_reply and is_correct is null) as n_no_verdict,
    count(*) filter (where is_cut_off) as n_cut_off,
    count(*) filter (where not has_reply) as n_unanswered,
    count(*) filter (where is_correct is not null and is_held_by_another and is_stored)
        as n_replaced,
    count(*) filter (where is_correct is not null and not is_stored) as n_outranked
from computed.judge_verdicts;
