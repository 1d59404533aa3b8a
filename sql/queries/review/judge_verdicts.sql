-- One row per case in $asked, a JSON list of cases with their prompts: the judge's verdict, which is
-- null unless its reply is whole and ends with one.
with asked as (
    select unnest(
        from_json($asked, '[{"case_hash": "varchar", "judge_prompt_hash": "varchar"}]'),
        max_depth := 2
    )
),

replies as materialized (
    select
        prompt_hash as judge_prompt_hash,
        was_cut_off(finish_reason, completion_tokens, $max_tokens, $cut_off_reasons) as is_cut_off,
        visible_text(response_text).regexp_replace(end_token(), '', 'g').lower().regexp_extract(
            -- At the start of a line or a sentence, so that a quotation is not a verdict,
            '(?:^|\n|[.!] )[\s*_#`]*'
            -- and at the very end, but for Markdown and a full stop.
            'final answer[*_]*:[\s*_`]*(correct|incorrect)[\s*_`.!]*$',
            1
        ) as word
    from responses
    where model_key = $model_key and repeat_idx = 0
),

earlier as (
    select
        case_hash,
        bool_or(judge_model_key = $model_key) as was_labelled,
        arg_max(judge_model_key, labelled_at) != $model_key as is_held_by_another
    from stored.labels
    where graded_by = 'model'
    group by case_hash
)

select
    case_hash,
    judge_prompt_hash,
    replies.judge_prompt_hash is not null as has_reply,
    is_cut_off,
    if(is_cut_off or word = '', null, word = 'correct') as is_correct,
    -- A judge that was outranked takes a case back only when it is asked to.
    $reclaims or (was_labelled and is_held_by_another) is not true as is_stored,
    is_held_by_another is true as is_held_by_another
from asked
left join replies using (judge_prompt_hash)
left join earlier using (case_hash);
