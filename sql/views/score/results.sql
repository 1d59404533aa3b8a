-- One row per trial: its score with the run's settings, the problem and the response.
-- listed: score

with cards as (
    select dataset_checksum, row_index, skill_text, sha256(skill_text)[:16] as skill_text_hash
    from stored.problems
    semi join (select dataset_checksum, skill_row_index as row_index from trials)
        using (dataset_checksum, row_index)
)

select
    scores.*,
    runs.experiment_name, runs.dataset, runs.mode, runs.provider, runs.model,
    runs.evaluator as evaluation_method,
    problems.topic, problems.difficulty,
    posed_question(problems.passage, problems.question, problems.choices) as question,
    problems.answer as gold_answer,
    trials.skill_source_id,
    coalesce(trials.insight_hash[:16], cards.skill_text_hash) as skill_text_hash,
    coalesce(retrieved.skill_text, cards.skill_text) as skill_text,
    trials.retrieval_score, trials.other_source_id, trials.prompt_chars,
    trials.seed, trials.sampling_seed,
    responses.response_text, responses.reasoning_text,
    responses.cost_details, responses.raw_usage, responses.rate_limit_sleep_s, responses.attempts,
    runs.max_tokens,
    runs.max_token_warning_ratio as warning_ratio,
    token_threshold(runs.max_tokens, runs.max_token_warning_ratio) as warning_threshold,
    coalesce(missing.error.message, missing.error.kind) as error,
    trials.skill_source_ids, trials.retrieval_scores
from scores
inner join runs on scores.run_id = runs.run_id
inner join trials
    on scores.run_id = trials.run_id and scores.item_index = trials.item_index
    and scores.k = trials.k and scores.repeat_idx = trials.repeat_idx
left join stored.problems
    on scores.dataset_checksum = problems.dataset_checksum and scores.row_index = problems.row_index
left join cards
    on trials.dataset_checksum = cards.dataset_checksum and trials.skill_row_index = cards.row_index
left join retrieved_insights as retrieved on trials.insight_hash = retrieved.insight_hash
left join missing_requests as missing
    on scores.prompt_hash = missing.prompt_hash and scores.model_key = missing.model_key
    and scores.repeat_idx = missing.repeat_idx
left join stored.responses
    on scores.prompt_hash = responses.prompt_hash and scores.model_key = responses.model_key
    and scores.repeat_idx = responses.repeat_idx
