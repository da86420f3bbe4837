"""From the formula of a kernel to its spectrum: closed forms, orders of decay and proofs of positivity."""
