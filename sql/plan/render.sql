-- One row per item and condition in a range of items, with its prompt.
with rendered as (
    select
        stimuli.item_index,
        layouts.k,
        format(layouts.layout, stimuli.question, stimuli.insight, stimuli.pad, stimuli.other)
            as prompt
    from planning.stimuli
    cross join planning.layouts
    where stimuli.item_index between $first and $last
)

select item_index, k, sha256(prompt) as prompt_hash, length(prompt) as prompt_chars, prompt
from rendered;
