"""What the quarantine shows to be missing from the registry."""

from collections.abc import Iterator
from dataclasses import dataclass

from lastro.evidence.published import Published
from lastro.formats.policies import parse_wording
from lastro.lake.engine import Engine, Row, literal

# A feed that names no recipient is one account's own, and its partner takes the provider's name.
_UNCLAIMED = """
    create or replace view unclaimed as
    select
        *,
        coalesce(contract_id, provider || if(currency = {currency}, '', '-' || currency))
            as contract
    from silver.current_events
    where reason = 'no_contract'
        and (contract_id is null or recipient is not null)
        and contract not in (select contract_id from registry.periods)
"""
_FEEDS = """
    select
        contract, min(provider) as provider, min(currency) as currency,
        bool_or(contract_id is null) as needs_rule,
        count(recipient) > 0 as is_split,
        date_trunc('year', min(event_date))::date as valid_from,
        count(*) as events
    from unclaimed
    group by contract
    order by contract
"""
_NEW_PARTNERS = """
    select recipient as partner from silver.current_events
    where recipient is not null and partner is null and verdict = 'rejected'
    union
    select min(provider) from unclaimed group by contract having count(recipient) = 0
    except
    select recipient from registry.recipients
    order by partner
"""
# Equal amounts are never a match. Here they only suggest an account, which a person approves.
_LIKELY_ACCOUNTS = """
    with payouts as (
        select
            coalesce(recipient, provider) as payee, currency, min(event_date) as day,
            sum(if(type = 'fee', -amount, signed_gross(type, amount) - coalesce(reported_fee, 0)))
                as amount
        from silver.current_events
        where verdict <> 'duplicate'
            and (type in ('settlement', 'fee') or is_reversal(type))
            and (is_counted or reason in (
                'no_contract', 'unknown_partner', 'original_missing', 'incomplete_split'
            ))
        group by grouping sets (
            (payee, currency, event_date), (payee, currency, settlement_batch)
        )
    ),
    pairs as (
        select payee, account, count(distinct record_id) as credits
        from payouts
        join gold.unmatched_credits as credits
            on credits.amount = payouts.amount
            and credits.currency = payouts.currency
            and credits.date between day and day + 3
        where reason = 'account_has_no_partner'
        group by payee, account
    )
    select * from pairs
    qualify count(*) over (partition by payee) = 1 and count(*) over (partition by account) = 1
"""
_FREE_ACCOUNTS = """
    select distinct account from silver.statement_lines where verdict = 'accepted'
    except
    select account from registry.accounts
    order by account
"""
_UNRULED_PROVIDERS = """
    select provider from silver.event_totals where provider is not null
    except
    select provider from registry.payer_rules
    order by provider
"""
_CREDITS_THAT_SAY = """
    select count(*) as credits from gold.unmatched_credits
    where contains(words_apart(description), words_apart($wording))
        or contains(words_joined(description), words_joined($wording))
"""
# Pix is in the text of any payer's transfer.
_WORDINGS = {"pagarme": "PAGAR.ME", "mercadopago": "MERCADO PAGO", "pix": ""}
_LEFT_OUT = "select count(*) as events from silver.current_events where verdict = 'rejected'"


@dataclass(frozen=True)
class Seen:
    """`likely_accounts` is by recipient. `free_accounts` have a statement and no partner."""

    recipients: list[str]
    feeds: list[Row]
    likely_accounts: dict[str, Row]
    free_accounts: list[str]
    quarantined: int
    payers: list[Row]


def missing_terms(published: Published) -> Seen:
    engine = published.engine
    engine.execute(_UNCLAIMED.format(currency=literal(published.settings.currency)))
    return Seen(
        [row["partner"] for row in engine.rows(_NEW_PARTNERS)],
        engine.rows(_FEEDS),
        {row["payee"]: row for row in engine.rows(_LIKELY_ACCOUNTS)},
        [row["account"] for row in engine.rows(_FREE_ACCOUNTS)],
        engine.rows(_LEFT_OUT)[0]["events"],
        list(_named_payers(engine)),
    )


def _named_payers(engine: Engine) -> Iterator[Row]:
    """The providers with no payer rule whose name is in credits that match nothing."""
    for row in engine.rows(_UNRULED_PROVIDERS):
        try:
            wording = parse_wording(_WORDINGS.get(row["provider"], row["provider"].upper()))
        except ValueError:
            continue
        [found] = engine.rows(_CREDITS_THAT_SAY, wording=wording)
        if found["credits"]:
            yield row | found | {"wording": wording}
