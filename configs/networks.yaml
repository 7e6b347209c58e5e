# Does GIOF's lead travel? Table 1's methods and the shuffled geometry, on four whole networks that are not freeways.
# Each is downloaded as it is published, and read by its recipe in giof.data.recipes. docs/recipes.md has the credits.
study: networks
protocol: networks
datasets: [melbourne-scats, copenhagen-vehicles, aqi36, trentino-highs]
shares: [1.0]
methods: [gcn, gatv2, appnp, monet, ecc, giof, shuffled]
ablations: []

sources:
  melbourne-scats:
    label: Melbourne
    kind: full
    unit: vehicles/15 min
    recipe: melbourne_scats
    pin:
      given: "3a10f346eea4430f"
      prepared: sha256:ce1e4f0ad8ddc1922727540a3b85b9aac825166b55113431c4df731bbeb51dab
    readings:
      - url: https://raw.githubusercontent.com/MagmaArcade/Traffic-Flow-Prediction/c069f282441a529daf4e6712f15c682abd0a1b1c/data/Scats%20Data%20October%202006.csv
        checksum: sha256:2e790feba9a88b97420707b9fc4d52bccb85d76372e0871df70adca67be1827b
  copenhagen-vehicles:
    label: Copenhagen
    kind: full
    unit: vehicles/h
    recipe: copenhagen_vehicles
    pin:
      given: "a3ae1f57a8641ac9"
      prepared: sha256:fbf32337873205c56e51523ae5dd37c535d74997702661d745e48f4b17b6ff1c
    readings:
      - url: https://raw.githubusercontent.com/KGSpindler/TrafficOilprice/d0966226655fd69290d6e2c265498e51ffa7258b/BaseDatasets/Traffic%202010-2024/faste-trafiktaellinger-2012.xlsx
        checksum: sha256:637eb4a330b32c4c2a61fc8d9f5eac86fb1b35134735905bdb944579f1ed2f3d
      - url: https://raw.githubusercontent.com/KGSpindler/TrafficOilprice/d0966226655fd69290d6e2c265498e51ffa7258b/BaseDatasets/Traffic%202010-2024/faste-trafiktaellinger-2013.xlsx
        checksum: sha256:99619638a2b8c3e5759b943072e78a0b62f6273a8d7bfe2e89f8eda34fc9ad41
  aqi36:
    label: AQI-36
    kind: full
    unit: µg/m³
    recipe: aqi36
    pin:
      given: "15a68ea1b8c9ea2e"
      prepared: sha256:cbefe8bf5e667011bb4a469c0f7f690f221d228251d899e84ec3880523a5b77a
    readings:
      - url: https://raw.githubusercontent.com/LMZZML/PriSTI/8ba37cc1a84cf706e767ae071101b3f02c921c9a/data/pm25/SampleData/pm25_ground.txt
        checksum: sha256:8f77b738ae4c50621705a308e606e6229564ad7ad20358986bd6031355f0ab5f
      - url: https://raw.githubusercontent.com/LMZZML/PriSTI/8ba37cc1a84cf706e767ae071101b3f02c921c9a/data/pm25/SampleData/pm25_latlng.txt
        checksum: sha256:a7423dafe4ecdec5ba04b4b6b047a53df1b9c04aed0a2957f1c698761715d7c1
  trentino-highs:
    label: Trentino
    kind: full
    unit: °C
    recipe: trentino_highs
    pin:
      given: "be6928aca9ad660b"
      prepared: sha256:197dc4ac50e1542f881ac9192b4a7800fcb75a324e79e79123c9471d25218f83
    readings:
      - url: https://raw.githubusercontent.com/cran/RMAWGEN/96343288a6a5507bd993d3329c080f00d6785761/data/trentino.rda
        checksum: sha256:768bbcd3025e4ef99b043b5fcff2d8db870aae5dc3c9523a85524040f7fbe125
