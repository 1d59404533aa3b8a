-- One row per request that was put in a batch or sent under a max_cost, or whose bill is
-- unknown.
-- partition: model_key
create table reservations (
    prompt_hash varchar,
    model_key varchar,
    repeat_idx integer,
    fetch_id varchar,
    attempt integer,
    ceiling double,  -- the most that it can cost; null without a price
    primary key (prompt_hash, model_key, repeat_idx, fetch_id, attempt)
);

-- In a study:
from stored.reservations semi join wanted_requests using (prompt_hash, model_key, repeat_idx)
