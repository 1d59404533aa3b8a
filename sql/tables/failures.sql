-- One row per failed request, whether or not a retry then succeeded.
-- partition: model_key
-- listed: fetch
create table failures (
    prompt_hash varchar,
    model_key varchar,
    repeat_idx integer,
    fetch_id varchar,
    attempt integer,  -- from 1, within the fetch
    status integer,  -- the HTTP status; null if no reply came
    kind varchar,
    message varchar,  -- in the provider's words
    cost double,  -- what the failed request was billed, where that is known
    is_final boolean,  -- the fetch gave this prompt up
    failed_at timestamp,
    is_bill_unknown boolean,  -- the provider may bill it, though it reported no cost
    primary key (prompt_hash, model_key, repeat_idx, fetch_id, attempt)
);

-- In a study:
from stored.failures semi join wanted_requests using (prompt_hash, model_key, repeat_idx)
