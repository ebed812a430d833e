"""Everyone who can give money back, let loose on one order, against a ledger kept outside it."""
