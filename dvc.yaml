# The committed studies' headline results, for `dvc metrics show`, `dvc metrics diff` and `dvc plots show`.
# Snakemake's rule `headline` writes these files, so there are no stages.

# Each method's test MAE with a regional 30% of the sensors out. A file is named DATASET-SHARE.
metrics:
  - results/excerpt/metrics
  - results/benchmark/metrics
  - results/networks/metrics

plots:
  - results/excerpt/headline.csv: &bars
      template: bar_horizontal
      x: gain_percent
      y: name
      x_label: Regional MAE, % below the lookup's
      y_label: Data set and method
      title: "Study excerpt: the paper's protocol"
  - results/benchmark/headline.csv:
      <<: *bars
      title: "Study benchmark: stronger methods"
  - results/networks/headline.csv:
      <<: *bars
      title: "Study networks: other networks"
