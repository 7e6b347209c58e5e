# The default study: the paper's protocol on the full data sets, which are downloaded.
# Any other config is merged over this one, key by key. A list replaces the list here whole.

# Names the folders in results/, figures/ and work/.
study: paper

# Names from `sources`. The first also serves the cost columns, Table 4 and the tuning.
datasets: [pems-bay, metr-la]
# Shares of the training days. The smallest serves Figures 2, 5 and 6 and Table 4; the largest, the cost columns.
shares: [0.2, 1.0]
# Files in src/giof/methods, for Table 1 and the figures.
methods: [gcn, gatv2, appnp, monet, ecc, giof]
# The same, for Table 4, where they are compared with giof.
ablations: [no_spatial, static, shuffled, one_step, geo_mlp, free_edge]
# A method or ablation again with other settings, such as {name: giof_far, base: giof, settings: {max_scale: 8}}.
variants: []
seeds: [0, 1, 2]

# cpu, cuda, or auto for CUDA where there is one.
device: auto
# Steps in a window.
window: 24

training:
  # The cap on updates, the same for every method.
  updates: 2000
  # Windows in an update.
  batch_size: 32
  # The peak of the schedule, for methods that have none of their own below.
  learning_rate: 0.014
  weight_decay: 0.01
  # How often the validation days are scored. The best of these checkpoints is kept.
  validations: 4

# Each method's own `training` keys, and the `settings` of its `build`. All were chosen on validation days.
per_method:
  monet: { settings: { width: 1.0 } }
  ecc: { settings: { mean: true } }

# The learning rates that the target `tuning` tries for every method.
tuning_rates: [0.007, 0.014]

evaluation:
  # Mask realizations of each condition.
  masks: 10
  # Shares hidden in Figures 2 and 5. The tables always use 0.3.
  levels: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
  # Lengths of a gap in Figure 6, in steps.
  gaps: [1, 2, 4, 8, 12, 18, 24]

# Seeds of the checks of the theory.
theory_seeds: 10

# A folder of ready-cut excerpts, which then replace the files of each source that has `ready_cut`.
excerpts: null

# A file is a local path, or an address with its checksum. docs/studies.md lists the keys.
sources:
  pems-bay:
    label: PEMS-BAY
    kind: full
    paper_column: pems-bay
    unit: mph
    missing: 0
    readings:
      url: https://zenodo.org/records/5724362/files/PEMS-BAY.csv
      checksum: md5:c8dea58987a5882e946217c22fdb8256
    locations:
      url: https://raw.githubusercontent.com/liyaguang/DCRNN/602afd9d767d3aa1c9b3eac51710d6aeee12c227/data/sensor_graph/graph_sensor_locations_bay.csv
      checksum: sha256:276ee01059610774d4e59572507f7e32eaac21f1f5882fcd9e3d7d426a4b7a6c
    distances:
      url: https://raw.githubusercontent.com/liyaguang/DCRNN/602afd9d767d3aa1c9b3eac51710d6aeee12c227/data/sensor_graph/distances_bay_2017.csv
      checksum: sha256:e5feed06bfa1ba4c554a946d0e03d99f2018365eec5a8f28fd8504dea9d082b5
  metr-la:
    label: METR-LA
    kind: full
    paper_column: metr-la
    unit: mph
    missing: 0
    readings:
      url: https://zenodo.org/records/5724362/files/METR-LA.csv
      checksum: md5:7c463fcbd28ecc6c9cd93e1ca120aaaa
    locations:
      url: https://raw.githubusercontent.com/liyaguang/DCRNN/602afd9d767d3aa1c9b3eac51710d6aeee12c227/data/sensor_graph/graph_sensor_locations.csv
      checksum: sha256:eb8ea96e07358b45d0e4ba3b89c2673fa20c54af50150249e627389e749ade6f
    distances:
      url: https://raw.githubusercontent.com/liyaguang/DCRNN/602afd9d767d3aa1c9b3eac51710d6aeee12c227/data/sensor_graph/distances_la_2012.csv
      checksum: sha256:a576a2a3e28dbb959be6da22688e24dd1b246b81264595e129147c256cd53de5
