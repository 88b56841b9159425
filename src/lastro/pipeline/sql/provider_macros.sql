-- What the readers of providers and banks say of an event through its fingerprint.

-- A boleto's payment that the bank took back. Its `due_date` is the day on which the bank did.
create macro is_undoing(fingerprint) as coalesce(fingerprint like 'undoing|%', false);

-- Pagar.me's ids were numbers until August 2026, when it gave its payables ids of another form.
create macro has_numeric_id(fingerprint) as fits(split_part(fingerprint, '|', 1), 'payable-[0-9]+');

-- A row of a Stripe account's own balance.
create macro is_stripe_row(fingerprint) as coalesce(fingerprint like 'stripe|%', false);

-- One side of a transfer or an application fee of Stripe Connect. The side that gives is negative.
create macro is_split_side(fingerprint) as coalesce(fingerprint like 'stripe-split|%', false);
