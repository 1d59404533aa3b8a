-- One row per trial in the original tool's results.jsonl, without its long texts.
-- Of a trial's rows the last success counts, else the last.
with parsed as (
    select
        line_number,
        response_text,
        unnest(from_json(line, '{
            "run_id": "varchar", "experiment_name": "varchar", "dataset": "varchar",
            "mode": "varchar", "provider": "varchar", "model": "varchar",
            "question_id": "varchar", "item_index": "bigint", "k": "integer",
            "repeat_idx": "integer", "topic": "varchar", "difficulty": "varchar",
            "gold_answer": "varchar", "is_correct": "boolean",
            "skill_source_id": "varchar", "retrieval_score": "double",
            "prompt_hash": "varchar", "prompt_chars": "bigint",
            "finish_reason": "varchar", "cost": "double",
            "cost_currency": "varchar", "cost_details": "json", "latency_s": "double",
            "rate_limit_sleep_s": "double", "attempts": "integer", "error": "varchar",
            "usage": {
                "prompt_tokens": "bigint", "completion_tokens": "bigint",
                "reasoning_tokens": "bigint", "visible_output_tokens": "bigint",
                "total_tokens": "bigint", "cost": "double", "estimated": "boolean",
                "raw_usage": "json"
            },
            "token_limit": {"max_tokens": "bigint", "warning_ratio": "double"}
        }'))
    from computed.old_texts
    where line_number < $end
),

judged as materialized (
    select
        * exclude (response_text)
            replace (coalesce(repeat_idx, 0) as repeat_idx, coalesce(cost, usage.cost) as cost),
        md5_number(to_json([
            question_id, k::varchar, coalesce(parsed.repeat_idx, 0)::varchar, response_text,
            is_correct::varchar
        ])) as content_hash,
        -- Text is a success whatever stale error stands beside it. So is a cap spent on reasoning.
        regexp_matches(coalesce(response_text, ''), '\S')
        or coalesce(usage.completion_tokens >= coalesce(token_limit.max_tokens, $max_tokens), false)
            as is_answered
    from parsed
),

counted as (
    select arg_max(line_number, (is_answered, line_number)) as line_number
    from judged
    group by question_id, k, repeat_idx
)

select *
from judged
semi join counted using (line_number);
