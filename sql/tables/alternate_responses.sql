-- One row per response that was paid for after its request had one. No view scores it.
-- partition: model_key
-- long text: response_text, reasoning_text
-- columns of: responses
create table alternate_responses (
    primary key (prompt_hash, model_key, repeat_idx, fetch_id)
);

-- In a study:
from stored.alternate_responses semi join wanted_requests using (prompt_hash, model_key, repeat_idx)
