"""Splits, masks, training, scoring and cost. This package owns the hidden values: a method never sees them."""
