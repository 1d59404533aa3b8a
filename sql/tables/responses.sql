-- One row per prompt, model key and repeat: the answer that was paid for.
-- partition: model_key
-- long text: response_text, reasoning_text
-- listed: fetch
create table responses (
    prompt_hash varchar,
    model_key varchar,
    repeat_idx integer,
    response_text varchar,  -- never null
    reasoning_text varchar,
    finish_reason varchar,
    reported_model varchar,  -- the model that the API says answered
    upstream_provider varchar,  -- the host that a router chose
    system_fingerprint varchar,
    model_digest varchar,  -- a local server's digest of the weights
    prompt_tokens bigint,
    completion_tokens bigint,  -- billed output, reasoning included
    reasoning_tokens bigint,  -- null unless reported
    visible_output_tokens bigint,  -- always estimated, at four characters a token
    cached_tokens bigint,
    total_tokens bigint,
    is_usage_estimated boolean,  -- the prompt or completion count was missing and is estimated
    cost double,  -- null unless reported or priced
    cost_currency varchar,
    cost_source varchar,  -- 'reported' by the API, or 'priced' from the token counts
    cost_details json,
    raw_usage json,
    latency_s double,
    rate_limit_sleep_s double,
    attempts integer,
    fetch_id varchar,
    fetched_at timestamp,
    primary key (prompt_hash, model_key, repeat_idx)
);

-- In a study:
from stored.responses semi join wanted_requests using (prompt_hash, model_key, repeat_idx)
