# Snakemake applies these to every run of this workflow.

# A job that fails, such as a download, does not stop those that do not need it.
keep-going: true
# A change of settings, data or code changes a file's name. So what Snakemake remembers of earlier runs adds nothing.
rerun-triggers: [mtime]
# A job's files appear whole, and its record last. So what a crash left unfinished is missing, and what finished is kept.
ignore-incomplete: true
scheduler: greedy
# Snakemake's scheduler wakes once in each such span for every job that has finished, which at its default of one second
# takes a good part of a core in a long study. A longer span costs less, but Snakemake waits one out before it exits.
max-jobs-per-timespan: 500/5s
# How many jobs may use this machine's GPU at a time. Change it with `--resources shared_gpu=N`.
resources:
  shared_gpu: 4
