"""The error that commands report as one line, with no traceback."""


class GiofError(ValueError):
    """A fault in the user's files or settings. The message names the cause and, where known, the fix."""


class RateError(ValueError):
    """Rates, weights or scales that are negative, not finite, or too large to propagate."""
