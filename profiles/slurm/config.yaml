# pip install '.[slurm]', then: snakemake --profile profiles/slurm
# Add your site's names with `--default-resources slurm_account=NAME slurm_partition=NAME`.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60

# A run is trained and then scored in one allocation. Snakemake adds up the resources of the jobs that a group runs
# side by side, so a group of several runs would ask for a GPU for each, and use the first.
groups:
  train: run
  evaluate: run

set-resources:
  cost:
    slurm_extra: "'--exclusive'"
