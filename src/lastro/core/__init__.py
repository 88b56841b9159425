"""Money, splitting, identifiers, business days and errors. No I/O."""
