-- One row per run and condition.
-- partition: run_id
-- listed: plan
create table conditions (
    run_id varchar,
    k integer,  -- a condition's id, not a count
    recipe varchar,  -- such as {i,i,q}, or system:{i} user:{q}
    parts varchar[],  -- the recipe as a list; system:, user: and assistant: start turns
    layout varchar,  -- the whole prompt: {0} question, {1} insight, {2} pad, {3} other, or a name
    instruction varchar,  -- the prompt's wording apart from the recipe; null where unknown
    name varchar,  -- the config's name for it; null if it has only a number
    contents varchar[],  -- what the parts show or stand in for; null in older and imported runs
    wording_hash varchar,  -- of the config's own words for its parts; null if all are built in
    primary key (run_id, k)
);

-- In a study:
from stored.conditions semi join stored.open_runs using (run_id)
