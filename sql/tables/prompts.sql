-- One row per distinct prompt.
create table prompts (
    prompt_hash varchar,  -- SHA-256 of the prompt's UTF-8 text, in hex
    prompt varchar,
    primary key (prompt_hash)
);
