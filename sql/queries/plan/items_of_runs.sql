-- The ids and questions of some runs' items, in the runs' order.
select trials.question_id, any_value(question_identity(passage, question, choices))
from trials
inner join problems using (dataset_checksum, row_index)
where trials.run_id in ?
group by trials.question_id
order by min(trials.item_index), trials.question_id;
