# The jobs' environment under `snakemake --sdm conda`, with the versions of constraints.txt. Snakemake copies this file,
# so it can name no other. giof itself is not installed: each job's command puts the checkout's src/ on Python's path.
# Not `nodefaults`: conda 26.7 asks for it as a channel, and fails behind a mirror of conda-forge.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - torch==2.13.0
      - dvc==3.68.0
      - fonttools==4.69.1
      - h5py==3.16.0
      - jsonschema==4.26.0
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pillow==13.0.0
      - pyarrow==27.0.0
      - PyYAML==6.0.5
      - scipy==1.17.1
      - seaborn==0.13.2
      - tqdm==4.70.2
      - xgboost-cpu==3.2.0; sys_platform != 'darwin'
      - xgboost==3.2.0; sys_platform == 'darwin'
      - filelock
      - markdown-it-py
      - rdata==1.1.0
      - requests
