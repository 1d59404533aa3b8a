-- One row per run and condition.
-- partition: run_id
-- listed: plan
create table conditions (
    run_id varchar,
    k integer,  -- a condition's id, not a count
    recipe varchar,  -- such as {i,i,q}
    parts varchar[],  -- the recipe as a list of q, i, sep, pad and other
    layout varchar,  -- the whole prompt: {0} question, {1} insight, {2} pad, {3} other insight
    instruction varchar,  -- the prompt's wording apart from the recipe; null where unknown
    name varchar,  -- the config's name for it; null if it has only a number
    primary key (run_id, k)
);

-- In a study:
from stored.conditions semi join stored.open_runs using (run_id)
