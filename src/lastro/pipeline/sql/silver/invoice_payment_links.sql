-- One row is a payment transaction that an invoice, or a registered event on it, names.
create table silver.invoice_payment_links (
    record_id bigint,  -- of the invoice or the event
    invoice_id text,
    is_test boolean,
    number text,
    transaction_id text,
    method text,  -- tpMeioPgto
    receiver text,
    provider_cnpj_base text,
    invoice_status text  -- null until the invoice itself is accepted
);

with accepted as (
    select *
    from silver.invoices
    where verdict = 'accepted' and (type <> 'invoice' or status is not null)
),

standing as (
    select
        record_id, invoice_id, is_test,
        unnest(from_json(payment_links, '["map(varchar, varchar)"]')) as link
    from accepted as naming
    where (type = 'invoice' or (type = 'payment_link' and state = 'registered'))
        and not exists (
            select 1 from accepted as undoing
            where undoing.invoice_id = naming.invoice_id
                and undoing.is_test = naming.is_test
                and undoing.undoes = naming.protocol
                and undoing.state = 'registered'
                and naming.type = 'payment_link'
        )
)

select
    standing.record_id, standing.invoice_id, standing.is_test,
    link['number'] as number,
    link['transaction_id'] as transaction_id,
    link['method'] as method,
    link['receiver'] as receiver,
    link['provider_cnpj_base'] as provider_cnpj_base,
    invoice.status as invoice_status
from standing
left join accepted as invoice
    on invoice.invoice_id = standing.invoice_id
    and invoice.is_test = standing.is_test
    and invoice.type = 'invoice';
