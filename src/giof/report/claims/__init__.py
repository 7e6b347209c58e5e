"""The paper's claims, each beside our result, with a verdict. docs/claims.md states the rules."""
