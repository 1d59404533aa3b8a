-- The figures of the original's aggregate_summary.json, from `old_rows` and by its rules:
-- a failed call counts as wrong, and repetition means any k above 1 against k = 1.
with by_k as (
    select
        k,
        count(is_correct) as n,
        avg(is_correct::int) as accuracy,
        avg(usage.prompt_tokens) as mean_prompt_tokens,
        avg(usage.completion_tokens) as mean_completion_tokens,
        avg(usage.reasoning_tokens) as mean_reasoning_tokens,
        avg(usage.visible_output_tokens) as mean_visible_output_tokens,
        avg(usage.total_tokens) as mean_total_tokens,
        sum(usage.prompt_tokens) as total_prompt_tokens,
        sum(usage.completion_tokens) as total_completion_tokens,
        sum(usage.reasoning_tokens) as total_reasoning_tokens,
        sum(usage.visible_output_tokens) as total_visible_output_tokens,
        sum(usage.total_tokens) as total_tokens,
        avg(cost) as mean_cost,
        sum(cost) as total_cost
    from computed.old_rows
    group by k
),

deltas as (
    select
        '1_to_' || more.k as pair,
        more.accuracy - once.accuracy as accuracy_delta,
        more.mean_completion_tokens - once.mean_completion_tokens as mean_completion_tokens_delta,
        more.mean_total_tokens - once.mean_total_tokens as mean_total_tokens_delta,
        more.mean_cost - once.mean_cost as mean_cost_delta
    from by_k as more
    inner join by_k as once on once.k = 1 and more.k > 1
),

labels as (
    select
        case
            when bool_or(k = 1 and not is_correct) and bool_or(k > 1 and is_correct)
                then 'improved_by_repetition'
            when bool_or(k = 1 and is_correct) and bool_or(k > 1 and not is_correct)
                then 'hurt_by_repetition'
            when bool_and(is_correct) then 'stable_correct'
            when not bool_or(is_correct) then 'stable_wrong'
            else 'mixed'
        end as label
    from computed.old_rows
    group by question_id, repeat_idx
)

select json_object(
    'conditions', (select json_group_object(k::varchar, by_k) from by_k),
    'repetition_deltas', (select json_group_object(pair, deltas) from deltas),
    'transition_counts', (
        select {
            'improved_by_repetition': count_if(label = 'improved_by_repetition'),
            'hurt_by_repetition': count_if(label = 'hurt_by_repetition'),
            'stable_correct': count_if(label = 'stable_correct'),
            'stable_wrong': count_if(label = 'stable_wrong'),
            'mixed': count_if(label = 'mixed')
        }
        from labels
    ),
    'total_cost', (select sum(cost) from computed.old_rows)
);
