-- One row per run that shows an insight, and was not told to keep those that state the answer.

select run_id
from runs
semi join (from conditions where list_contains(parts, 'i') or contains(layout, '{1}')) using (run_id)
where (config ->> 'answer_leakage') is distinct from 'keep'
    and (origin = 'planned' or (config ->> 'skip_answer_leakage') = 'true')
