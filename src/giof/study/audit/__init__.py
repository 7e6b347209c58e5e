"""`giof audit`: checks the artifacts of a study without training anything."""
