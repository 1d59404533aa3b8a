-- The history of each of $run_ids, whose trials are drafted and whose new plans are not: the
-- columns `earlier_contrasts`, `answered_ks` and `n_samples` of `plans`.
with own as materialized (
    select run_id, item_index, k, prompt_hash, model_key, repeat_idx
    from trials
    where run_id in (select unnest($run_ids::varchar[]))
),

answered as materialized (
    select run_id, item_index, k, prompt_hash, model_key, repeat_idx
    from trials
    semi join stored.responses using (prompt_hash, model_key, repeat_idx)
    where model_key in (select model_key from own)
),

planned as (
    select
        run_id,
        min(planned_at) as first_planned_at,
        count(n_samples) > 0 as has_history,
        max(n_samples) as n_samples,
        max(n_items) as n_items,
        max(repeats) as repeats,
        -- At temperature 0 further repeats add no data.
        bool_or(try_cast(config ->> 'temperature' as double) is distinct from 0) as is_sampled
    from plans
    group by run_id
),

sizes as (
    select run_id, count(distinct item_index) as n_items, max(repeat_idx) + 1 as repeats
    from own
    group by run_id
),

-- For each run, the runs that use its stored responses, itself included. `n_seen` counts the items
-- on which they share two conditions or more.
shared_items as (
    select own.run_id, other.run_id as other_id, own.item_index, count(distinct prompt_hash) as n
    from own
    inner join answered as other using (prompt_hash, model_key, repeat_idx)
    group by all
),

related as (
    select
        shared_items.run_id,
        other_id,
        count(*) filter (where n > 1) as n_seen,
        (other.first_planned_at >= mine.first_planned_at) is not true as is_earlier,
        mine.has_history
    from shared_items
    inner join planned as other on other.run_id = other_id
    left join planned as mine on mine.run_id = shared_items.run_id
    group by shared_items.run_id, other_id, is_earlier, mine.has_history
),

progress as (
    select run_id, list(distinct k) as ks, count(distinct item_index) as n_answered
    from answered
    group by run_id
),

-- A contrast was looked at if each of its conditions has a response.
compared as (
    select
        run_id,
        signature,
        case
            when is_primary then 'primary'
            when is_primary is null then 'secondary'
            when is_exploratory then 'exploratory'
            else 'planned'
        end as role
    from contrast_designs
    inner join progress using (run_id)
    where list_has_all(ks, [term.k for term in weights])
    union all
    select run_id, unnest(earlier_contrasts, recursive := true) from runs
),

-- A run from format 1 gets the history that it would have had. Any other is here because its
-- contrasts have changed, and by then every other run may have been seen.
roles as (
    select
        related.run_id,
        signature,
        arg_min(role, list_position(['primary', 'planned', 'exploratory', 'secondary'], role))
            as role
    from related
    inner join compared on compared.run_id = other_id
    where is_earlier or has_history or other_id = related.run_id
    group by all
),

earlier as (
    select run_id, list({signature: signature, role: role} order by signature) as contrasts
    from roles
    group by run_id
),

answered_conditions as (
    select run_id, list(k order by k) as ks
    from (select run_id, k, count(distinct item_index) as n from answered group by all)
    inner join sizes using (run_id)
    where 5 * n >= n_items
    group by run_id
),

-- Earlier samples other than this one, each counted once however many runs drew it.
samples as (
    select distinct related.run_id, n_seen, n_answered, if(is_sampled, other.repeats, 1) as repeats
    from related
    inner join sizes using (run_id)
    inner join planned as other on other.run_id = other_id
    inner join progress on progress.run_id = other_id
    where is_earlier and n_seen > 0 and (
        other.n_items != sizes.n_items
        or n_seen < n_answered and n_answered = other.n_items
        or is_sampled and other.repeats != sizes.repeats
    )
),

-- The chain goes down from this sample for as long as each is at least a fifth of the next.
links as (
    select
        run_id,
        n_seen,
        row_number() over by_size as place,
        5 * n_seen < lag(n_seen, 1, n_items) over by_size as is_break
    from samples
    inner join sizes using (run_id)
    window by_size as (partition by run_id order by n_seen desc)
),

chains as (
    select run_id, coalesce(min(place) filter (where is_break), count(*) + 1) as n_samples
    from links
    group by run_id
)

select
    run_id,
    coalesce(earlier.contrasts, []) as earlier_contrasts,
    coalesce(answered_conditions.ks, []) as answered_ks,
    greatest(1, chains.n_samples, planned.n_samples) as n_samples
from sizes
left join planned using (run_id)
left join earlier using (run_id)
left join answered_conditions using (run_id)
left join chains using (run_id);
