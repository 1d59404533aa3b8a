-- One row per run with multiple-choice items: the accuracy of guessing, and the letter whose share
-- of the picks is furthest above its share of the golds. Each item counts once in `z`.
-- needs: scores
-- computed once: true

with offered as (
    select
        dataset_checksum,
        row_index,
        answer,
        len(choices) as n_choices,
        -- Where several letters are to be picked together, a guess is any set of the options.
        if(
            length(answer) > 1,
            1 / (2 ** n_choices - 1),
            coalesce(len(accepted_answers), 1) / n_choices
        ) as chance
    from problems
    where choices is not null
),

replies as materialized (
    select
        run_id, item_index, answer, chance,
        regexp_extract(predicted_normalized, '^\(?([A-Z])(?:[).:]|$)', 1) as pick
    from scores
    inner join offered using (dataset_checksum, row_index)
),

levels as (
    select run_id, count(*) as n_items, avg(chance) as chance
    from (select distinct run_id, item_index, chance from replies)
    group by run_id
),

by_item as (
    select
        run_id, item_index, letter,
        avg((pick = letter)::int) as picked,
        avg((answer = letter)::int) as is_gold
    from replies
    inner join (select distinct run_id, pick as letter from replies where pick <> '') using (run_id)
    where pick <> '' and length(answer) = 1
    group by all
),

by_letter as (
    select
        run_id,
        letter,
        avg(picked) as picked_share,
        avg(is_gold) as gold_share,
        -- A score test: the variance is that of no preference, and so is never 0 where one exists.
        sum(picked - is_gold) / sqrt(nullif(sum((picked - is_gold) ** 2), 0)) as z
    from by_item
    group by run_id, letter
    qualify
        row_number() over (partition by run_id order by picked_share - gold_share desc, letter) = 1
)

select run_id, n_items, chance, letter, picked_share, gold_share, z
from levels
left join by_letter using (run_id)
