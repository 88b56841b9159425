-- The one row holds the settings of the workspace that bear on the tables.
create table registry.settings (
    starts_on date,
    holidays text  -- the local ones, with spaces between
);
