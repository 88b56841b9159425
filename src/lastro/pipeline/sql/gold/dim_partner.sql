-- One row is a partner.
create table gold.dim_partner (
    partner text,
    name text,
    cnpj text
);

select partner, name, cnpj from registry.partners;
