# The paper's full protocol on two real excerpts, which are cut from the published files.
# With `--config excerpts=FOLDER`, the `ready_cut` files in that folder are read instead.
# The sensors are those whose whole series could be had from public copies; they are no random sample.
study: excerpt
datasets: [bay-94, la-29]

sources:
  bay-94:
    like: pems-bay
    label: BAY-94
    kind: excerpt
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
    ready_cut:
      readings: metr-la/speeds-5min-29.parquet
      locations: metr-la/graph_sensor_locations.csv
      distances: metr-la/distances-207.csv
    sensors: [
      716941, 716942, 716943, 716949, 716951, 717445, 717446, 717447, 717816, 718045, 737529, 760650, 764853,
      765182, 767541, 767542, 767620, 767750, 767751, 771667, 771673, 772513, 772669, 773012, 773013, 773023,
      773024, 773062, 773869
    ]
