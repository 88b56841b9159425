-- One row is a pair of residues, of an amount and of its fee, that some plain event has.
create table work.residue_pairs as
select distinct contract_version_id, gross_residue, fee_residue, share_positions, tax_rates, variant
from work.moves
where is_plain;
