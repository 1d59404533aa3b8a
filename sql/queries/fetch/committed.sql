-- For each of $accounts that has sent anything, the dollars that count against its max_cost: what its
-- fetches were billed, and the ceiling of each request whose bill is unknown or is out in a batch.
-- It needs the whole warehouse, and `computed.accounts`.
with owners as (
    -- The plan that was in force, or else the first: a merge can bring a fetch without its plan.
    select
        fetch_id,
        any_value(provider) as provider,
        any_value(model) as model,
        coalesce(
            arg_max(account, planned_at) filter (where planned_at <= started_at),
            arg_min(account, planned_at)
        ) as account
    from stored.fetches
    inner join computed.accounts using (run_id)
    group by fetch_id
),

-- For the responses that were stored before their model had prices.
prices as (
    select
        provider,
        model,
        arg_max(input_price, planned_at) as input_price,
        arg_max(output_price, planned_at) as output_price
    from computed.accounts
    where account in $accounts::varchar[]
    group by provider, model
),

own as (
    from owners left join prices using (provider, model) where account in $accounts::varchar[]
),

billed as (
    select
        account,
        sum(coalesce(cost, prompt_tokens * input_price + completion_tokens * output_price))
            as billed,
        count(*) filter (where cost is null and outcome != 'failure' and input_price is null)
            as n_unpriced
    from bills
    inner join own using (fetch_id)
    group by account
),

unsettled as (
    select account, sum(ceiling) as unsettled
    from reservations
    inner join own using (fetch_id)
    anti join releases using (fetch_id)
    anti join (from bills where not is_bill_unknown)
        using (prompt_hash, repeat_idx, fetch_id, attempt)
    group by account
)

select
    account,
    coalesce(billed, 0) as billed,
    coalesce(unsettled, 0) as unsettled,
    coalesce(n_unpriced, 0) as n_unpriced
from (select distinct account from own)
left join billed using (account)
left join unsettled using (account);
