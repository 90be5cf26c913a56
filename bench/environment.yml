# The native peers: micromamba create -y -p ~/.cache/gramfit-peers -f bench/environment.yml
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libblas=*=*openblas
  - numpy
  - scipy
  - scikit-learn
  - r-fixest
  - r-glmnet
  - r-mass
  - r-mgcv
  - r-quantreg
