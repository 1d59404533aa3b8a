-- For each item, the characters of its longest prompt and of all its prompts, without making them.
with sizes as (
    select
        stimuli.item_index,
        stimuli.question_id,
        layouts.k,
        length(format(layouts.layout, '', '', '', '')) as n_fixed,
        n_fixed
        + length(stimuli.question) * (length(format(layouts.layout, '.', '', '', '')) - n_fixed)
        + length(stimuli.insight) * (length(format(layouts.layout, '', '.', '', '')) - n_fixed)
        + length(stimuli.pad) * (length(format(layouts.layout, '', '', '.', '')) - n_fixed)
        + length(stimuli.other) * (length(format(layouts.layout, '', '', '', '.')) - n_fixed)
            as n_chars
    from planning.stimuli
    cross join planning.layouts
)

select question_id, arg_max(k, n_chars) as k, max(n_chars) as longest, sum(n_chars) as total
from sizes
group by item_index, question_id
order by item_index;
