-- One row per run and item. `question_key` matches an item across runs: it follows the question's
-- text, since ids such as row_0 mean different questions in different files.
-- computed once: true

with items as (
    select
        run_id,
        item_index,
        question_id,
        dataset_checksum,
        row_index,
        max(skill_row_index) as skill_row_index,
        max(skill_source_id) as skill_source_id
    from trials
    semi join runs using (run_id)
    group by all
),

facts as (
    select
        dataset_checksum,
        row_index,
        answer,
        topic,
        difficulty,
        metadata,
        md5_number(
            coalesce(
                nullif(trim(question_identity(passage, question, choices), e' \t\r\n'), ''),
                concat(question_id, ' ', answer)
            )
        ) as question_hash
    from problems
)

select
    * exclude (question_hash),
    (question_hash, row_number() over (partition by run_id, question_hash order by row_index))
        as question_key
from items
left join facts using (dataset_checksum, row_index)
