-- Each contrast, with its weights.
select contrasts.*, weights from contrasts
inner join contrast_designs using (run_id, contrast_id)
order by contrast_id;
