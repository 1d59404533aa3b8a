-- The labels of the judge $model_key that differ from its verdicts in `computed.judge_verdicts`.
-- A label with no stored reply is left out: another study's job may have asked for it.
select distinct case_hash, judge_label, labels.is_correct, verdicts.is_correct as verdict
from labels
inner join computed.judge_verdicts as verdicts using (case_hash, judge_prompt_hash)
where graded_by = 'model'
    and judge_model_key = $model_key
    and has_reply
    and labels.is_correct is distinct from verdicts.is_correct
order by all;
