-- The hashes of the keys that a new file repeats. Python fills in the braces.
-- Keys seldom repeat, and their hashes show that without any key being held in memory.
with new_hashes as materialized (
    select hash({key}) as key_hash from {new}
)

select key_hash
from (
    from new_hashes
    union all
    from (select hash({key}) as key_hash {earlier}) semi join new_hashes using (key_hash)
)
group by key_hash
having count(*) > 1;
