-- One row is a landed file, from load control.
create table work.loads (
    batch_id text,
    kind text,
    records bigint,
    is_held boolean,  -- its schema awaits approval
    is_released boolean  -- it was held in the last publication, and is no longer
);
