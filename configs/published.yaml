# The numbers of Zhang, Yu and Lan (arXiv:2609.33089) that the claims are checked against. This is no study.
# A pair is a mean and its sample standard deviation. GIOF's own rows are not in the available text.

baselines: [gcn, gatv2, appnp, monet, ecc]
# From the abstract: the gain over the strongest baseline, at 30% missing sensors.
gain_percent: [2.4, 8.8]

# Regional MAE, by data set and share of the training days.
table1:
  gcn:
    pems-bay: { "0.2": [3.232, 0.051], "1.0": [3.208, 0.020] }
    metr-la: { "0.2": [4.972, 0.056], "1.0": [5.229, 0.081] }
    parameters_k: 18.98
  gatv2:
    pems-bay: { "0.2": [3.853, 0.801], "1.0": [3.202, 0.060] }
    metr-la: { "0.2": [4.964, 0.024], "1.0": [5.044, 0.018] }
    parameters_k: 19.52
  appnp:
    pems-bay: { "0.2": [3.291, 0.036], "1.0": [3.280, 0.043] }
    metr-la: { "0.2": [4.966, 0.022], "1.0": [5.091, 0.022] }
    parameters_k: 18.43
  monet:
    pems-bay: { "0.2": [3.223, 0.027], "1.0": [3.197, 0.027] }
    metr-la: { "0.2": [4.984, 0.055], "1.0": [5.234, 0.122] }
    parameters_k: 23.42
  ecc:
    pems-bay: { "0.2": [3.198, 0.019], "1.0": [3.147, 0.035] }
    metr-la: { "0.2": [4.897, 0.024], "1.0": [5.133, 0.080] }
    parameters_k: 36.64

table2:
  rank: { isotropic: 72, singular: 40 }
  # By the number of probes.
  error:
    isotropic:
      "2": [5.03e-30, 2.3e-30]
      "4": [4.79e-30, 1.5e-30]
      "8": [4.91e-30, 2.4e-30]
      "16": [3.45e-30, 8.8e-31]
      "32": [3.64e-30, 1.4e-30]
      "64": [3.68e-30, 8.1e-31]
    # The paper gives this one value for all six numbers.
    singular: [0.386, 0.20]

# The largest residual of each check.
table3:
  "Mean-exit normalization": 1.11e-16
  "Pathwise Poisson bound": 0
  "Disconnected leakage": 0
  "Composition: directed invariants": 1.67e-15
  "Composition: symmetric invariants": 1.33e-15
  "Projection identity": 8.88e-16

table4_setting: { dataset: pems-bay, share: 0.2 }
table4:
  no_spatial:
    regional_mae: [3.696, 0.002]
    sensor_mae: [3.566, 0.003]
    point_mae: [1.280, 0.053]
    regional_rmse: [6.886, 0.018]
    parameters_k: 16.38
  static:
    regional_mae: [3.483, 0.003]
    sensor_mae: [2.891, 0.006]
    point_mae: [1.307, 0.037]
    regional_rmse: [6.444, 0.005]
    parameters_k: 18.44
  shuffled:
    regional_mae: [3.501, 0.013]
    sensor_mae: [2.944, 0.015]
    point_mae: [1.291, 0.029]
    regional_rmse: [6.458, 0.027]
    parameters_k: 23.14
  one_step:
    regional_mae: [3.534, 0.010]
    sensor_mae: [2.885, 0.032]
    point_mae: [1.306, 0.042]
    regional_rmse: [6.562, 0.023]
    parameters_k: 23.14
  geo_mlp:
    regional_mae: [3.390, 0.007]
    sensor_mae: [2.870, 0.005]
    point_mae: [1.292, 0.023]
    regional_rmse: [6.263, 0.018]
    parameters_k: 23.27
  free_edge:
    regional_mae: [3.384, 0.138]
    sensor_mae: [2.774, 0.117]
    point_mae: [1.364, 0.055]
    regional_rmse: [6.770, 0.793]
    parameters_k: 61.24
