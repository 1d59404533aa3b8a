-- One row per distinct prompt. In a conversation, each turn starts with chr(30) and a line such as
-- [system].
-- long text: prompt
-- zstd level: -1
-- listed: plan
create table prompts (
    prompt_hash varchar,  -- SHA-256 of the prompt's UTF-8 text, in hex
    prompt varchar,
    primary key (prompt_hash)
);

-- In a study:
from stored.prompts semi join wanted_requests using (prompt_hash)
