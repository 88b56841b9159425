-- One row holds the tax rates of a contract version's partners in a competence month.
create table work.month_rates as
select contract_version_id, month, rates_as_text(shares.partner, month, rate_ppm) as tax_rates
from registry.shares
join registry.tax_rates on tax_rates.partner = shares.partner
group by contract_version_id, month;
