-- One row is a landed file, from load control.
create table work.loads (
    batch_id text,
    kind text,
    format text,
    records bigint,
    source text,
    needs_contract_id boolean,  -- it is in Lastro's own layout, and no rule could find one
    is_held boolean,  -- its schema awaits approval
    is_released boolean  -- it was held in the last publication, and is no longer
);
