# Every table and figure in a few minutes, offline, on a simulated freeway network.
# It shows that the workflow runs. Its training is short, and its scores say nothing about the paper.
study: demo
datasets: [sim-32]
methods: [gcn, gatv2, appnp, monet, ecc, giof]
seeds: [0, 1]

training:
  updates: 150
  validations: 2

evaluation:
  masks: 3

sources:
  sim-32:
    label: SIM-32
    kind: simulated
    unit: mph
    # Each freeway has two carriageways, each with this many stations.
    simulate: { seed: 0, days: 28, freeways: 2, stations: 8 }
