-- One row is an id by which an event may name a partner, the partner's own included.
create table registry.recipients (
    recipient text,
    partner text
);
