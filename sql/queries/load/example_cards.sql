-- The first $n_kept of `computed.cards` that are kept, and then the first of each fault with a text.
select question_id, state, skill_text
from computed.cards
semi join (
    select unnest(min(row_index, $n_kept)[:if(state = 'kept', $n_kept, 1)]) as row_index
    from computed.cards
    where state in ('kept', 'cut off', 'states the answer') and skill_text != ''
    group by state
) using (row_index)
order by state != 'kept', row_index;
