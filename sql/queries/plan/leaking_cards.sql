-- The items in `computed.joined_cards` that answer_leakage leaves out, each with the reason.
with shown as materialized (
    select dataset_checksum, row_index, passage, question, choices, answer, joined_cards.skill_text
    from computed.joined_cards
    inner join problems using (row_index)
    where dataset_checksum = $checksum and $leakage != 'keep'
)

select row_index, 'retrieved insight states the answer' as cause
from plainly_stated_answers('shown')
where $leakage = 'drop'
union all
select row_index, 'answer is a substring of the retrieved insight'
from shown
where $leakage = 'substring' and holds_answer(skill_text, gold_text(answer, choices));
