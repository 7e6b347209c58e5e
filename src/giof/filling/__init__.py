"""`giof fill` and `giof.fill`: a user's table in, a complete one out. docs/fill.md describes both."""
