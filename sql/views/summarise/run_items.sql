-- One row per run and drawn row of its dataset. Rows that repeat a question have one
-- `question_key`, and are one item in the statistics, under `first_item_index`.
-- computed once: true

with items as (
    select
        run_id,
        item_index,
        question_id,
        dataset_checksum,
        row_index,
        max(skill_row_index) as skill_row_index,
        max(skill_source_id) as skill_source_id,
        max(retrieval_score) as retrieval_score,
        max(insight_hash) as insight_hash
    from trials
    semi join runs using (run_id)
    group by all
),

drawn as (
    from stored.problems semi join trials using (dataset_checksum, row_index)
),

facts as (
    select dataset_checksum, row_index, answer, topic, difficulty, metadata, question_key
    from with_question_keys('drawn')
)

select
    *,
    -- The rows of a lost dataset have no key, and stay apart.
    if(question_key is null, item_index, min(item_index) over (partition by run_id, question_key))
        as first_item_index
from items
left join facts using (dataset_checksum, row_index)
