# Snakemake applies these to every run of this workflow.

# A job that fails, such as a download, does not stop those that do not need it.
keep-going: true
# Each job's record decides whether it is current, and its order passes that on as a time: giof/study/orders.py.
rerun-triggers: [mtime]
# A job writes its record last, so what a crash left unfinished is stale anyway, and what finished is kept.
ignore-incomplete: true
# Each job prints one line of its own.
quiet: [rules, host]
scheduler: greedy
# How many jobs may use this machine's GPU at a time. Change it with `--resources shared_gpu=N`.
resources:
  shared_gpu: 4
