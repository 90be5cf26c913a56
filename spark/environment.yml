# For the tests and the benchmark: micromamba create -y -p ~/.cache/gramfit-spark -f spark/environment.yml
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=17
  - pyspark=4.1
  - pyarrow
  - pytest
  - ruff
  - mypy
