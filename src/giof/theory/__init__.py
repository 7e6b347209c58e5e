"""Numerical checks of the paper's theory, as tidy frames. They need no data, and run in float64."""
