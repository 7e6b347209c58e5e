"""Training, scoring and cost. Owns the hidden values: a method never sees them."""
