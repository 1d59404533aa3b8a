-- One row per trial with a response: all that an evaluator is given.
create view cases as
select
    run_id, item_index, k, repeat_idx, evaluator,
    response_text as response, reasoning_text as reasoning, finish_reason,
    answer as gold, question, topic, difficulty, metadata
from responses
inner join trials using (prompt_hash, model_key, repeat_idx)
inner join (select run_id, evaluator from runs) using (run_id)
inner join problems using (dataset_checksum, row_index);

-- One row per trial: its score with the run's settings, the problem and the response.
create view results as
with errors as (
    select
        prompt_hash, model_key, repeat_idx,
        arg_max(coalesce(message, kind), (failed_at, attempt)) as error
    from failures
    group by all
)

select
    scores.*,
    runs.experiment_name, runs.dataset, runs.mode, runs.provider, runs.model,
    runs.evaluator as evaluation_method,
    problems.topic, problems.difficulty, problems.question,
    problems.answer as gold_answer,
    trials.skill_source_id,
    cards.skill_text_hash,
    cards.skill_text,
    trials.retrieval_score, trials.other_source_id, trials.prompt_chars,
    trials.seed, trials.sampling_seed,
    responses.response_text, responses.reasoning_text, responses.cached_tokens,
    responses.cost_details, responses.raw_usage, responses.rate_limit_sleep_s, responses.attempts,
    runs.max_tokens,
    runs.max_token_warning_ratio as warning_ratio,
    token_threshold(runs.max_tokens, runs.max_token_warning_ratio) as warning_threshold,
    case when scores.outcome in ('failed', 'pending') then errors.error end as error
from scores
inner join runs on scores.run_id = runs.run_id
inner join trials
    on scores.run_id = trials.run_id and scores.item_index = trials.item_index
    and scores.k = trials.k and scores.repeat_idx = trials.repeat_idx
left join problems
    on scores.dataset_checksum = problems.dataset_checksum and scores.row_index = problems.row_index
left join (select *, sha256(skill_text)[:16] as skill_text_hash from problems) as cards
    on trials.dataset_checksum = cards.dataset_checksum and trials.skill_row_index = cards.row_index
left join errors
    on scores.prompt_hash = errors.prompt_hash and scores.model_key = errors.model_key
    and scores.repeat_idx = errors.repeat_idx
left join responses
    on scores.prompt_hash = responses.prompt_hash and scores.model_key = responses.model_key
    and scores.repeat_idx = responses.repeat_idx;
