-- A 28-bit seed that depends on the given one and a label alone. Every API takes that range.
create macro derived_seed(seed, label) as
('0x' || left(sha256(seed::varchar || ':' || label::varchar), 7))::bigint;
