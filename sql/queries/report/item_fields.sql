-- The fields that the runs' items have, by which their effects can be split.
select unnest(json_keys(metadata)) from run_items
union select 'topic' from run_items where topic is not null
union select 'difficulty' from run_items where difficulty is not null
union select 'retrieval_score' from run_items where retrieval_score is not null;
