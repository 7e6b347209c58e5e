"""What the paper's tables and claims are about."""

#: The method that the ablations and the claims concern.
SUBJECT = "giof"
#: The share of the sensors, or of the readings, that is hidden in Tables 1 and 4, and during a `gap`.
LEVEL = 0.3
#: Training hides between these shares, so a higher level tests what a model has not met.
TRAINING_LEVELS = (0.1, 0.5)
#: The method that every study shows beside the others. Nothing in it is random, so it runs under one seed only.
REFERENCE = "lookup"
#: The share of the cells that the pattern `block` hides, besides its failures.
BLOCK_LEVEL = 0.05
