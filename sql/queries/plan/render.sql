-- One row per item in `item_slots` and condition in $ks and $layouts, with its prompt. The columns
-- slot_0, slot_1 ... fill a layout. irwh/config/conversations.py describes a conversation's text.

-- Not a cross join: an item's prompts, side by side, compress three times as fast.
with paired as (
    select
        *,
        unnest($ks::integer[]) as k,
        unnest($layouts::varchar[]) as layout,
        unnest($framing_chars::integer[]) as framing_chars
    from item_slots
),

filled as (
    select
        item_index,
        k,
        framing_chars,
        case
            when framing_chars = 0 then format(layout, *columns('^slot_'))
            else format(layout, unpack(replace(columns('^slot_'), $rs, $escaped_rs)))
        end as filled_layout
    from paired
)

select
    item_index,
    k,
    case
        -- A lone message that would read as a conversation is stored as a conversation of one turn.
        when framing_chars = 0 and starts_with(filled_layout, $mark)
            then $user_header || replace(filled_layout, $rs, $escaped_rs)
        else filled_layout
    end as prompt,
    length(filled_layout) - framing_chars as prompt_chars
from filled;
