-- What the readers of providers and banks say of an event through its fingerprint.

-- A boleto's payment that the bank took back. Its `due_date` is the day on which the bank did.
create macro is_undoing(fingerprint) as coalesce(fingerprint like 'undoing|%', false);

-- Pagar.me's ids were numbers until August 2026, when it gave its payables ids of another form.
create macro has_numeric_id(fingerprint) as fits(split_part(fingerprint, '|', 1), 'payable-[0-9]+');
