-- Where an item stands among those that are `shown`.
select
    arg_max(question_id, item_index) filter (where item_index < $item_index) as previous,
    arg_min(question_id, item_index) filter (where item_index > $item_index) as next,
    count(*) filter (where item_index < $item_index) as n_before
from shown;
