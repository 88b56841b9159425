-- One row is a bank holiday.
create table work.holidays (
    day date
);
