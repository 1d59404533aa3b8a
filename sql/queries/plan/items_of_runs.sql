-- The ids and question keys of some runs' items, in the runs' order.
with drawn as (
    select problems.*, item_index
    from problems
    inner join (
        select distinct dataset_checksum, row_index, item_index from trials where run_id in ?
    ) using (dataset_checksum, row_index)
)

select question_id, any_value(question_key) filter (where has_text)
from with_question_keys('drawn')
group by question_id
order by min(item_index), question_id;
