-- How many cases have a label that rests on no stored reply of a job with the given purpose.
select count(distinct case_hash)
from labels
anti join (from responses semi join (from jobs where purpose = ?) using (model_key))
    on graded_by = 'model' and judge_prompt_hash = prompt_hash and judge_model_key = model_key;
