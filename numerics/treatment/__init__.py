"""Individualised treatment rules: equation 66 of the thesis, its weights, its tuning and its held-out value."""
