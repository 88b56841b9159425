-- What the readers of providers and banks say of an event through its fingerprint.

-- A boleto's payment that the bank took back. Its `due_date` is the day on which the bank did.
create macro is_undoing(fingerprint) as coalesce(fingerprint like 'undoing|%', false);
