-- The answered rows of `old_trials`, with their replies.
select
    old_trials.*,
    coalesce(response_text, '') as response_text,
    nullif(reasoning_text, '') as reasoning_text
from computed.old_trials
inner join computed.old_texts using (line_number)
where is_answered;
