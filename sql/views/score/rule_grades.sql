-- One row per answered trial: the answers as its built-in evaluator reads them, and the decision of
-- the SQL rules. Where they make none, `pair_hash` names the pair for the checker.
-- computed once: true

with settings as (
    select
        run_id,
        evaluator,
        case
            when evaluator in ('math', 'exact', 'boxed', 'text-solution') then evaluator
            -- A user's evaluator pays for the default verdict only if it reads it.
            when contains(lower(query), 'default_is_') then 'math'
        end as built_in,
        max_tokens,
        -- An older plan lists fewer reasons, or none.
        list_concat(cut_off_reasons, ['length', 'max_tokens', 'model_length', 'repeat_limit'])
            as cut_off_reasons
    from runs
    left join stored.evaluators using (evaluator)
),

-- A trial whose problem is lost has no gold, so it drops out here and stays unjudged.
joined as (
    select
        *,
        was_cut_off(finish_reason, completion_tokens, max_tokens, cut_off_reasons) as is_cut_off,
        coalesce(
            exact_predicted_form = exact_gold
            or list_contains(exact_accepted, exact_predicted_form),
            false
        ) as is_exact_match,
        -- The checker gets this only where it reads it, so that other pairs stay alike.
        case
            when gold_has_word or has_word(math_form) or contains(math_gold, ',') or wants_form
                then question_end
        end as question
    from (
        select
            run_id, item_index, k, repeat_idx, prompt_hash, model_key, dataset_checksum, row_index
        from trials
    )
    inner join answers using (prompt_hash, model_key, repeat_idx)
    inner join golds using (dataset_checksum, row_index)
    left join settings using (run_id)
),

-- What SQL can settle. The first rule that applies decides.
ruled as (
    select
        *,
        case
            when built_in = 'math' then case
                when echo_hash = gold_hash then {rule: 'identical', is_match: true}
                when math_form is null or is_cut_off and not is_stated
                    then {rule: 'no_answer', is_match: false}
                when length(math_predicted) = 5000 then {rule: 'too_long', is_match: false}
                when math_form = math_gold then {rule: 'identical', is_match: true}
                when list_contains(math_accepted, math_form)
                    then {rule: 'identical', is_match: true}
                when length(math_gold) = 1 and length(math_form) = 1
                    and ascii(math_form) - 64 between 1 and n_choices
                    then {rule: 'choice', is_match: false}
                -- The rules below know of one gold and no options.
                when n_choices is not null or math_accepted is not null then null
                when is_small_fraction(math_form) and is_small_fraction(math_gold) then case
                    when cross_product(math_form, math_gold) != cross_product(math_gold, math_form)
                        then {rule: 'number', is_match: false}
                    when wants_lowest_terms and not is_in_lowest_terms(math_form)
                        then {rule: 'form', is_match: false}
                    else {rule: 'number', is_match: true}
                end
                when regexp_full_match(math_form || math_gold, '[A-J]{2}')
                    then {rule: 'choice', is_match: false}
                when gold_polarity is not null and polarity(math_form) is not null
                    then {rule: 'yes_no', is_match: polarity(math_form) = gold_polarity}
                when not is_stated and context = '' and not gold_has_word
                    and regexp_matches(short_reply, '\d') is not true
                    and regexp_full_match(math_form, '(?:[A-Za-z'',;:.!?-]+ ){2,}[A-Za-z!?]+')
                    and not regexp_matches(math_form, '(?i)\b(?:is|are|has|have|no|exists?)\b')
                    and not has_number_word(math_form)
                    then {rule: 'no_answer', is_match: false}
            end
            when built_in in ('exact', 'boxed', 'text-solution') then case
                when exact_predicted is null then {rule: 'no_answer', is_match: false}
                when built_in = 'exact' or list_contains(exact_accepted, exact_predicted_form)
                    then {rule: 'exact', is_match: is_exact_match}
                when exact_letter(exact_predicted_form) = exact_letter(solution_gold)
                    then {rule: 'choice', is_match: true}
                else {rule: 'exact', is_match: exact_predicted_form = solution_gold}
            end
            else {rule: 'custom', is_match: null}
        end as decision
    from joined
)

select
    run_id, item_index, k, repeat_idx, evaluator, coalesce(fetch_id, '') as fetch_id,
    built_in is distinct from evaluator as is_custom,
    decision.rule,
    decision.is_match,
    is_exact_match,
    case
        when built_in = 'math' then math_predicted
        when built_in in ('exact', 'boxed', 'text-solution') then exact_predicted
    end as predicted_answer,
    case
        when built_in = 'math' then math_form
        when built_in in ('exact', 'boxed', 'text-solution') then exact_predicted_form
    end as predicted_normalized,
    case
        when built_in = 'math' then math_gold
        when built_in = 'exact' then exact_gold
        when built_in in ('boxed', 'text-solution') then solution_gold
    end as gold_normalized,
    case
        when decision is null then md5(concat(
            to_json([math_gold, math_form, context, question, short_reply]),
            is_stated,
            'choices' || to_json(math_choices),
            'accepted' || to_json(math_accepted)
        ))
    end as pair_hash,
    case when decision is null then context end as context,
    case when decision is null then math_choices end as math_choices,
    case when decision is null then math_accepted end as math_accepted,
    case when decision is null then question end as question,
    case when decision is null then short_reply end as short_reply,
    is_stated,
    is_cut_off,
    exact_predicted is not null as has_visible_text,
    visible_output_tokens
from ruled
