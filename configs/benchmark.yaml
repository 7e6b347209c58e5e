# The baselines that the paper leaves out, and anchored GIOF, on four real excerpts.
# With `--config excerpts=FOLDER`, the `ready_cut` files in that folder are read instead.
study: benchmark
protocol: benchmark
# For the full data: [pems-bay, metr-la].
datasets: [bay-94, la-29, bay-hourly, la-week]
shares: [1.0]
# The table sets the last against each of the others, and against `lookup`.
methods: [gcn, giof, trees, anchored]
ablations: []
variants:
  - { name: no_propagation, base: anchored, settings: { heads: 0 }, datasets: [bay-94, la-29, pems-bay, metr-la] }
