"""Three months of a seeded marketplace, as its providers, banks and ERP would export them."""
