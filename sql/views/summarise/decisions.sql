-- One row per contrast of a sequential run that is decided, with the look that decided it and that
-- look's last item. Later items cannot undo it.
-- needs: contrasts

select run_id, contrast_id, end_index - 1 as decided_at_item, look
from contrasts
where is_decided
