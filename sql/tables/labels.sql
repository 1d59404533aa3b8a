-- One row per verdict of a person or a judge on a case: a question, its gold and a reply. A person
-- outranks a judge, and a later label an earlier one.
-- listed: score
create table labels (
    case_hash varchar,  -- as in `trial_cases`
    graded_by varchar,  -- 'person' or 'model'
    labelled_at timestamp,
    is_correct boolean,
    judge_label varchar,  -- the judge's name in reports; null for a person, as are the next two
    judge_model_key varchar,
    judge_prompt_hash varchar,  -- with the model key, the judge's request in `responses`
    primary key (case_hash, graded_by, labelled_at)
);

-- In a study:
from stored.labels semi join trial_cases using (case_hash)
