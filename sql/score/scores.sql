create macro token_threshold(max_tokens, ratio) as
case when max_tokens is not null then greatest(1, floor(max_tokens * ratio))::bigint end;

create macro has_number_word(text) as regexp_matches(
    text,
    '(?i)\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen'
    || '|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|half)\b'
);

-- One row per trial, with its outcome, the rule that decided it, and its token counts and flags.
create view scores as
with given_up as (
    select distinct prompt_hash, model_key, repeat_idx, true as has_failed
    from failures
    where is_final is not false
),

joined as (
    select
        *,
        is_stated is not null as has_response,
        token_threshold(max_tokens, max_token_warning_ratio) as warning_threshold,
        coalesce(finish_reason in ('length', 'max_tokens'), completion_tokens >= max_tokens, false)
            as is_cut_off
    from trials
    -- Every trial has a run. After an inner join DuckDB expects no rows, and hashes the large side.
    left join (select run_id, evaluator, max_tokens, max_token_warning_ratio from runs)
        using (run_id)
    left join golds using (dataset_checksum, row_index)
    left join answers using (prompt_hash, model_key, repeat_idx)
    left join given_up using (prompt_hash, model_key, repeat_idx)
    left join custom_scores using (run_id, item_index, k, repeat_idx)
),

-- What SQL can settle. The first rule that applies decides.
ruled as (
    select
        *,
        case
            when not has_response then null
            when evaluator = 'math' then case
                when echo_hash = gold_hash then {rule: 'identical', is_match: true}
                when math_form is null or is_cut_off and not is_stated
                    then {rule: 'no_answer', is_match: false}
                when length(math_predicted) = 5000 then {rule: 'too_long', is_match: false}
                when math_form = math_gold then {rule: 'identical', is_match: true}
                when is_small_fraction(math_form) and is_small_fraction(math_gold) then {
                    rule: 'number',
                    is_match: cross_product(math_form, math_gold)
                        = cross_product(math_gold, math_form)
                }
                when regexp_full_match(math_form || math_gold, '[A-J]{2}')
                    then {rule: 'choice', is_match: false}
                when gold_polarity is not null and polarity(math_form) is not null
                    then {rule: 'yes_no', is_match: polarity(math_form) = gold_polarity}
                when not is_stated and context = ''
                    and regexp_full_match(math_form, '(?:[A-Za-z'',;:.!?-]+ ){2,}[A-Za-z!?]+')
                    and not regexp_matches(math_form, '(?i)\b(?:is|are|has|have|no|exists?)\b')
                    and not has_number_word(math_form)
                    then {rule: 'no_answer', is_match: false}
            end
            when evaluator in ('exact', 'boxed', 'text-solution') then case
                when exact_predicted is null then {rule: 'no_answer', is_match: false}
                when evaluator = 'exact'
                    then {rule: 'exact', is_match: exact_predicted_form = exact_gold}
                when exact_letter(exact_predicted_form) = exact_letter(solution_gold)
                    then {rule: 'choice', is_match: true}
                else {rule: 'exact', is_match: exact_predicted_form = solution_gold}
            end
            else coalesce(custom_decision, {rule: 'broken_evaluator', is_match: null})
        end as decision
    from joined
),

paired as (
    select
        *,
        case
            when has_response and decision is null
                then md5(to_json([math_gold, math_form, context]))
        end as pair_hash
    from ruled
),

judged as (
    select
        paired.*,
        coalesce(decision.is_match, verdicts.is_correct) as is_correct,
        coalesce(decision.rule, verdicts.rule) as rule,
        case
            when has_response then is_cut_off or coalesce(completion_tokens >= max_tokens, false)
        end as hit_max_tokens
    from paired
    left join (from verdicts where version = checker_version()) as verdicts
        on paired.pair_hash = verdicts.pair_hash
)

select
    run_id, item_index, question_id, k, recipe,
    repeat_idx, prompt_hash, model_key, dataset_checksum, row_index,
    case
        when not has_response then if(has_failed, 'failed', 'pending')
        when is_correct is null then 'unjudged'
        when is_correct then 'correct'
        when is_cut_off and (rule = 'no_answer' or not is_stated) then 'truncated'
        when rule = 'no_answer' then 'no_answer'
        else 'wrong'
    end as outcome,
    is_correct,
    case
        when has_response then coalesce(exact_predicted_form = exact_gold, false)
    end as is_exact_match,
    recorded_is_correct,
    rule,
    case
        when rule = 'no_answer' then null
        when evaluator = 'math' then math_predicted
        when evaluator in ('exact', 'boxed', 'text-solution') then exact_predicted
        else custom_answer
    end as predicted_answer,
    case
        when rule = 'no_answer' then null
        when evaluator = 'math' then math_form
        when evaluator in ('exact', 'boxed', 'text-solution') then exact_predicted_form
        else custom_form
    end as predicted_normalized,
    case
        when evaluator = 'math' then math_gold
        when evaluator = 'exact' then exact_gold
        when evaluator in ('boxed', 'text-solution') then solution_gold
        else custom_gold
    end as gold_normalized,
    pair_hash,
    finish_reason, reported_model, upstream_provider, system_fingerprint, model_digest,
    prompt_tokens, completion_tokens, reasoning_tokens,
    visible_output_tokens, total_tokens, is_usage_estimated,
    cost, cost_currency, cost_source,
    hit_max_tokens,
    case
        when has_response
            then hit_max_tokens or coalesce(completion_tokens >= warning_threshold, false)
    end as near_max_tokens,
    case
        when has_response then coalesce(reasoning_tokens >= warning_threshold, false)
    end as reasoning_near_limit,
    hit_max_tokens and (exact_predicted is null) as no_visible_output_at_limit,
    latency_s, fetch_id, fetched_at
from judged;
