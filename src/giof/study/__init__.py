"""A study: its config, the fingerprints of its jobs, the steps that they run, their records, and the audit.

What the Snakefile imports from here needs only Snakemake's own dependencies, and writes nothing while it plans.
"""
