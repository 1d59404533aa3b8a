-- One row per contrast that two or more of the runs' models share, matched by recipe: the effect
-- averaged over models within each question that all of them completed, with its unadjusted test.
create macro pooled_tests(run_ids, designs := 'contrast_designs') as table
with members as (
    select
        chosen.*,
        (runs.model, runs.label) as who,
        (list_position(run_ids, run_id), run_id) as run_place
    from query_table(designs) as chosen
    inner join runs using (run_id)
    where coalesce(list_contains(run_ids, run_id), not runs.is_archived)
),

pools as (
    select
        signature,
        arg_min(struct_pack(name, kind, baseline_recipe, recipe), run_place) as named,
        min((run_place, contrast_id)) as place,
        count(distinct who) as n_models,
        max(reach) as reach,
        min(margin) as margin,
        bool_or(is_sequential) as is_sequential
    from members
    group by signature
    having n_models > 1
),

-- Runs of one model can share responses, so a model counts once however many runs it has.
by_model as (
    select signature, question_key, who, avg(d) as d, avg(d_exact) as d_exact
    from members
    inner join item_differences using (run_id, contrast_id)
    inner join run_items using (run_id, item_index)
    group by all
),

by_item as (
    select signature, count(*) as n_answered, avg(d) as d, avg(d_exact) as d_exact
    from by_model
    group by signature, question_key
),

differences as (
    select
        pools.*,
        is_exact,
        false as is_binary,
        false as is_early,
        if(n_answered = n_models, round(if(is_exact, item.d_exact, item.d), 12), null) as d
    from pools
    cross join (values (false), (true)) as gradings (is_exact)
    left join by_item as item using (signature)
)

select
    unnest(named),
    * exclude (named, place),
    dense_rank() over (order by place) as contrast_id
from effects('differences');

-- One row per contrast of these runs, and per pooled contrast (`run_id` is null), all judged as
-- one family. With no list it takes every run that is not archived.
-- Example: from joint_contrasts(['a', 'b'])
create macro joint_contrasts(run_ids := null::varchar[], own := 'contrast_tests') as table
with tests as (
    select *, is_exact as family
    from (
        select * exclude (weights)
        from query_table(own)
        natural inner join contrast_designs
        where coalesce(
            list_contains(run_ids, run_id), run_id in (select run_id from runs where not is_archived)
        )
        union all by name
        from pooled_tests(run_ids)
    )
)

from holm_for_both('tests')
order by list_position(run_ids, run_id), run_id, contrast_id;
