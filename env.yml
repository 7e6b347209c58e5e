# conda env create --file env.yml   (from the repository root)
name: giof
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[workflow]
