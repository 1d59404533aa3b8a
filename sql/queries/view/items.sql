-- One row per item of a run that has the text, with the filters that it passes under the conditions
-- $ks. It is fixed or broken as in the contrast's estimate or, with no contrast, in any of them.
with changes as (
    select item_index, bool_or(d > 0) as is_fixed, bool_or(d < 0) as is_broken
    from item_differences
    where run_id = $run_id and coalesce(contrast_id = $contrast_id::integer, true)
    group by item_index
),

replies as (
    select
        item_index,
        bool_or(outcome = 'truncated') as is_truncated,
        bool_or(is_doubtful) as is_doubtful,
        bool_or(contains(lower(predicted_answer), lower($text::varchar))) as has_text
    from scores
    where run_id = $run_id and list_contains($ks::integer[], k)
    group by item_index
)

select item_index, question_id, opening, is_fixed, is_broken, is_truncated, is_doubtful
from run_items
inner join replies using (item_index)
left join changes using (item_index)
left join computed.questions using (dataset_checksum, row_index)
where run_id = $run_id and (
    $text::varchar is null
    or has_text
    or contains(lower(question_id), lower($text::varchar))
    or contains(searched, lower($text::varchar))
);
