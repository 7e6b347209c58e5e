# conda env create --file env.yml   (from the repository root)
name: giof
# Not `nodefaults`: conda 26.7 asks for it as a channel, and fails behind a mirror of conda-forge.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[workflow]
