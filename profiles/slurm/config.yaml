# pip install '.[slurm]', then: snakemake --profile profiles/slurm
# Add your site's names with `--default-resources slurm_account=NAME slurm_partition=NAME`.
executor: slurm
jobs: 100
# The most that one allocation asks for, so that it fits any node.
cores: 2
local-cores: 2
latency-wait: 60

# The scheduler is asked for news only every 40 s or more, so four runs share one allocation.
groups:
  train: run
  evaluate: run
group-components:
  run: 4

set-resources:
  cost:
    slurm_extra: "'--exclusive'"
