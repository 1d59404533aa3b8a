-- One row per contrast of these runs, with the pool of like contrasts that it belongs to. Contrasts
-- are alike if they have the same recipes, weights, cell of the grid, dataset, mode, instructions
-- and evaluator, and retrieve their cards alike.
-- `left_out` is why one stays out of its pool: archived, barely started or superseded.
-- With no list it takes every run that is not archived.
-- Naming a source in an argument puts off binding a table macro until it is used.
create macro pool_members(run_ids, source := 'contrasts') as table
with instructions as (
    select run_id, contrast_id, list_sort(list(distinct instruction)) as instructions
    from (select run_id, contrast_id, unnest(weights, recursive := true) from contrast_designs)
    inner join conditions using (run_id, k)
    group by all
),

chosen as (
    select
        run_id, contrast_id, look, n, is_decided, n_items, is_archived, planned_at, study,
        (runs.model, runs.label) as who,
        (list_position(run_ids, run_id), run_id, contrast_id) as place,
        regexp_replace(runs.dataset, '^imported:', '') as dataset_name,
        coalesce(factors, []) as own_levels,
        list_sort(own_levels) as grid_cell,
        (library, coalesce(config ->> 'cards_per_item', '1'), config ->> 'index_fields') as cards,
        (signature, grid_cell, dataset_name, mode, cards, instructions, evaluator) as likeness
    from query_table(source)
    inner join instructions using (run_id, contrast_id)
    inner join runs using (run_id)
    where coalesce(list_contains(run_ids, run_id), not is_archived)
),

-- A config that runs each model in several ways has a pool for each way.
varied as (
    select
        *,
        row_number() over (partition by likeness, who, study, planned_at order by place) as variant,
        max(n) filter (where not is_archived) over (partition by likeness) as most,
        -- One small run would shrink the pool, which has only the items that all completed.
        n = 0 or not is_decided and (n < most / 5 or n < least(n_items, most) / 2) as is_small
    from chosen
),

dated as (
    select
        *,
        max(planned_at) filter (where not (is_archived or is_small))
            over (partition by likeness, variant, who) as latest,
        min(place) over (partition by likeness, variant) as pool_place,
        count(distinct dataset_name) over (partition by grid_cell) as n_datasets
    from varied
)

select
    run_id,
    contrast_id,
    look,
    who,
    place,
    who[2] as label,
    dataset_name as dataset,
    -- The dataset is a factor too, unless the grid's own factors settle it.
    if(
        max(n_datasets) over () > 1
        and not list_contains([own.factor for own in own_levels], 'dataset'),
        list_prepend({factor: 'dataset', level: dataset_name}, own_levels),
        own_levels
    ) as cell,
    dense_rank() over (order by pool_place) as pool_id,
    case
        when is_archived then 'archived'
        when is_small then 'barely started'
        when planned_at < latest then 'superseded'
    end as left_out
from dated;

create macro complete_mean(x, n) as if(count(x) = n, round(avg(x), 12), null);

-- One row per pool of two or more models: the effect averaged over models within each question that
-- all of them completed, with its unadjusted tests. The arguments are those of `joint_verdicts`.
create macro pooled_tests(members, own, items) as table
with kept as (
    select members.*, tests.* exclude (run_id, contrast_id, look)
    from query_table(members) as members
    inner join query_table(own) as tests
        on members.run_id = tests.run_id and members.contrast_id = tests.contrast_id
        and members.look is not distinct from tests.look
    where left_out is null
),

pools as (
    select
        pool_id,
        arg_min(
            struct_pack(name, kind, baseline_recipe, recipe, signature, dataset, cell, measure),
            place
        ) as named,
        count(distinct who) as n_models,
        max(kept.reach) as reach,
        min(kept.margin) as margin,
        false as is_pair,
        min(look) as look,
        bool_and(kept.is_primary) as is_primary,
        bool_or(kept.is_exploratory) as is_exploratory,
        max(least_family_size) as least_family_size,
        max(n_samples) as n_samples,
        bool_or(has_server_change) as has_server_change,
        max(withheld_for_design) as withheld_for_design
    from kept
    group by pool_id
    having n_models > 1
),

by_model as materialized (
    select
        pool_id, n_models, question_key, who,
        avg(columns(item.* exclude (run_id, contrast_id, item_index, is_waiting, servers)))
    from kept
    inner join pools using (pool_id)
    inner join query_table(items) as item using (run_id, contrast_id)
    inner join run_items using (run_id, item_index)
    where item_index < end_index
    group by pool_id, n_models, question_key, who
),

by_item as materialized (
    select
        pool_id,
        question_key,
        complete_mean(columns(* exclude (pool_id, n_models, question_key, who)), n_models)
    from by_model
    group by pool_id, question_key, n_models
),

-- Each model's change on each complete item: in accuracy, and in tokens as a share of its baseline.
changes as (
    select
        unnest([
            {pool_id: pool_id, outcome: 'accuracy', margin: margin},
            {pool_id: pool_id, outcome: 'tokens', margin: token_margin()}
        ]) as test,
        true as is_paired,
        who as level,
        question_key as item_key,
        unnest([
            if(by_item.d is null, null, by_model.d),
            if(by_item.treated_tokens is null, null, by_model.d_output_tokens)
            / nullif(avg(by_model.baseline_tokens) over (partition by pool_id, who), 0)
        ]) as change
    from by_model
    inner join by_item using (pool_id, question_key)
    inner join pools using (pool_id)
),

f_tests as (
    select
        unnest(test),
        f_p(f, df1, df2) as p,
        -- For each model: 1 or -1 if its effect is clearly above or below 0.
        [
            sign(own.mean) * (abs(own.mean) > least(test.margin, z95() * own.se))::int
            for own in levels
        ] as signs,
        list_has_all(signs, [-1, 1]) as are_opposite,
        list_max([abs(own.mean) for own in levels]) > test.margin
        and abs(list_avg([own.mean for own in levels])) < test.margin as is_mean_unlike,
        p < alpha() and (are_opposite or is_mean_unlike) as misleads
    from heterogeneity('changes')
),

model_differences as (
    select
        pool_id,
        max(p) filter (where outcome = 'accuracy') as p_models_differ,
        bool_or(misleads and outcome = 'accuracy') as is_mean_misleading,
        bool_or(misleads and outcome = 'tokens') as is_token_mean_misleading
    from f_tests
    group by pool_id
),

differences as (
    select pools.*, item from pools left join by_item as item using (pool_id)
)

select
    unnest(named),
    * exclude (named),
    pool_id::integer as contrast_id
from effects('differences')
left join model_differences using (pool_id);

-- The verdicts of some runs' contrasts and of their pools. `members` has rows of `pool_members`, each
-- with the `measure` that it is tested on, which has its own families. `own` has rows like those of
-- `contrast_tests`, and `items` like those of `paired_items`.
create macro joint_verdicts(members, own, items) as table
with single as (
    select
        tests.* exclude (end_index),
        label,
        dataset,
        cell,
        pool_id,
        left_out,
        measure,
        least_family_size / count(*) over (partition by measure, tests.run_id, tests.is_primary)
            as weight
    from query_table(own) as tests
    inner join query_table(members) as members using (run_id, contrast_id)
    where members.look is not distinct from tests.look
),

tested as (
    select *, (measure, run_id is null, is_primary) as family
    from (
        select * exclude (weight) replace (
            round(sum(weight) over (partition by measure, is_primary)) as least_family_size
        )
        from single
        union all by name
        from pooled_tests(members, own, items)
    )
)

select
    * exclude (hides, hides_tokens) replace (
        if(hides, 'inconclusive', verdict) as verdict,
        if(hides, 'inconclusive', exact_verdict) as exact_verdict,
        if(hides, 'models differ', withheld) as withheld,
        is_within_margin and hides is not true as is_within_margin,
        if(hides_tokens, 'inconclusive', token_verdict) as token_verdict,
        if(hides_tokens, 'models differ', token_withheld) as token_withheld
    )
from (
    select
        *,
        is_mean_misleading and verdict != 'inconclusive' as hides,
        is_token_mean_misleading and token_verdict != 'inconclusive' as hides_tokens
    from verdicts_of('tested')
);

-- One row per contrast of these runs, and per pooled contrast (`run_id` is null). The pooled ones
-- are one family and the runs' own another, and primary contrasts are apart in both. `cell` lists
-- the level of each factor.
-- Example: from joint_contrasts(['a', 'b'])
-- needs: contrasts
create macro joint_contrasts(run_ids := null::varchar[], own := 'contrast_tests') as table
with members as materialized (
    select *, 'accuracy' as measure from pool_members(run_ids)
)

select * exclude (measure)
from joint_verdicts('members', own, 'paired_items')
order by list_position(run_ids, run_id), run_id, contrast_id;
