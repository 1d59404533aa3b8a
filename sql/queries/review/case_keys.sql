-- The distinct cases of some trials, each with the keys of its texts, in an order that the seed and
-- the case alone decide.
select
    *, row_number() over (order by sha256(concat({seed}, ':', case_hash))) - 1 as position
from (
    select distinct on (case_hash)
        case_hash, dataset_checksum, row_index, prompt_hash, model_key, repeat_idx
    from ({trials})
);
