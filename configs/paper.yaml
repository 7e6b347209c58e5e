# The default study: the paper's protocol on the full data sets, which are downloaded.
# Any other config is merged over this one, key by key. A list replaces the list here whole.

# Names the folders in results/, figures/ and work/.
study: paper
# What is scored and reported: the `paper`'s tables, figures and claims, the `benchmark`'s table and figure, or the
# one table of `networks`.
protocol: paper

# Names from `sources`. The first also serves the cost columns, Table 4 and the tuning.
datasets: [pems-bay, metr-la]
# Shares of the training days. The smallest serves Figures 2, 5 and 6 and Table 4; the largest, the cost columns.
shares: [0.2, 1.0]
# The rows of Table 1 and the lines of the figures: files in src/giof/methods, `plugins` or `predictions`.
# `lookup` is always shown beside them.
methods: [gcn, gatv2, appnp, monet, ecc, giof, appnp_context]
# The same, for Table 4, where they are compared with giof.
ablations: [no_spatial, static, shuffled, one_step, geo_mlp, free_edge]
# A method or ablation again with other settings, such as {name: giof_far, base: giof, settings: {max_scale: 8}}.
# It runs on every data set, or on its own `datasets`.
variants: []
seeds: [0, 1, 2]

# Methods of your own by name, such as {my_net: "mypkg.net:build"}. docs/your-method.md has a walk-through.
plugins: {}
# Methods that run outside giof: each name with the folder of its predictions.
predictions: {}
# A finished study in results/, whose scores stand for every run that has the same settings, code and data.
reuse: null
# With true, the study is taken as it last finished, and only its reports can be made again. It needs no runs.
stored: false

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
  learning_rate: 0.01
  weight_decay: 0.01
  # How often the validation days are scored. The best of these checkpoints is kept.
  validations: 4

# Each method's own `training` keys, and the `settings` of its `build`. All were chosen on validation days.
# Under `datasets`, a method can have both again for one data set.
per_method:
  appnp: { settings: { teleport: 0.05 } }
  appnp_context: { settings: { teleport: 0.05 } }
  monet: { settings: { width: 1.0 } }
  ecc: { settings: { mean: true } }
  anchored:
    # Its states are 24 times as many, so its batches are smaller. Short histories need fewer updates.
    training: { updates: 2400, batch_size: 8, learning_rate: 0.008 }
    datasets:
      la-29: { training: { updates: 1500, batch_size: 16 } }
      bay-hourly: { training: { updates: 600, batch_size: 4 } }
      la-week: { training: { updates: 600, batch_size: 4 } }

# The learning rates that the target `tuning` tries for every method.
tuning_rates: [0.007, 0.014]
# What the target `sweep` tries: for a method, a list of values for any of its `settings` and `training` keys.
sweeps:
  - { method: appnp, settings: { teleport: [0.05, 0.1, 0.2, 0.4] } }
  - { method: gatv2, settings: { heads: [1, 2, 4] } }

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

# A file is a local path, or an address with its checksum. A `pin` is the digest of what the readers gave for one set of
# files and options, and holds for those alone. docs/studies.md lists the keys.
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

  # Excerpts. The sensors of the first two are those whose whole series could be had from public copies; they are
  # no random sample. The pins are those of the ready-cut copies: we have never read the published files.
  bay-94:
    like: pems-bay
    label: BAY-94
    kind: excerpt
    pin:
      given: "bbcec930dd1e5cdb"
      prepared: sha256:d2d75dd48fdc418ef185862f2380ae769155319dfdae93448f579633233eda81
    ready_cut:
      readings: pems-bay/speeds-5min-94.parquet
      locations: pems-bay/graph_sensor_locations_bay.csv
      distances: pems-bay/distances_bay_2017.csv
    sensors: [
      400001, 400017, 400030, 400040, 400045, 400052, 400057, 400059, 400065, 400069, 400073, 400084, 400085,
      400088, 400096, 400100, 400109, 400122, 400174, 400178, 400185, 400222, 400236, 400238, 400253, 400258,
      400292, 400343, 400394, 400418, 400429, 400479, 400528, 400560, 400665, 400677, 400690, 400714, 400760,
      400792, 400799, 400823, 400842, 400863, 400907, 400911, 400922, 400951, 400965, 400971, 401163, 401327,
      401391, 401440, 401464, 401489, 401541, 401560, 401811, 401816, 401817, 402056, 402059, 402285, 402287,
      402289, 402364, 402365, 403401, 404444, 404453, 404461, 404640, 404753, 404759, 407151, 407181, 407184,
      407187, 407190, 407191, 407194, 407200, 407202, 407204, 407206, 407328, 407364, 407711, 409524, 409525,
      409526, 409528, 409529
    ]
  la-29:
    like: metr-la
    label: LA-29
    kind: excerpt
    pin:
      given: "f2d57199bb00c07a"
      prepared: sha256:96756d0b0033e75de95fa78867f0b2b088349ccdc3bae38a29391a4e3b9d0114
    ready_cut:
      readings: metr-la/speeds-5min-29.parquet
      locations: metr-la/graph_sensor_locations.csv
      distances: metr-la/distances-207.csv
    sensors: [
      716941, 716942, 716943, 716949, 716951, 717445, 717446, 717447, 717816, 718045, 737529, 760650, 764853,
      765182, 767541, 767542, 767620, 767750, 767751, 771667, 771673, 772513, 772669, 773012, 773013, 773023,
      773024, 773062, 773869
    ]
  bay-hourly:
    like: pems-bay
    label: BAY-hourly
    kind: excerpt
    period: ["2017-05-07 18:00", "2017-06-30 23:55"]
    step: 1h
    pin:
      given: "80bf58ab977005cc"
      prepared: sha256:831964114fd68164472731f87d798fdd9511611a4390df00a7f98a29ee44c865
    ready_cut:
      readings: pems-bay/speeds-hourly-325.parquet
      locations: pems-bay/graph_sensor_locations_bay.csv
      distances: pems-bay/distances_bay_2017.csv
  la-week:
    like: metr-la
    label: LA-week
    kind: excerpt
    period: ["2012-03-01 00:00", "2012-03-07 23:55"]
    pin:
      given: "2e813ee258299c95"
      prepared: sha256:5ca0e08b9d1aca5d458056b8303cee5eb0bcfc628fecfb6b927ec9da9ac3c287
    ready_cut:
      readings: metr-la/speeds-week-207.parquet
      locations: metr-la/graph_sensor_locations.csv
      distances: metr-la/distances-207.csv
