-- The problem behind each request in `computed.queue`, for a provider that answers with the gold.
select position, any_value(dataset_checksum) as dataset_checksum, min(row_index) as row_index
from computed.queue
inner join trials using (prompt_hash, repeat_idx)
group by position;
