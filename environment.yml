# conda env create -f environment.yml && conda activate mislib && make book
name: mislib
channels: [conda-forge]
dependencies:
  - python>=3.11,<3.14
  - make
  - pip
  # The library
  - cloudpickle
  - numba=0.68
  - numpy>=2
  - scipy>=1.15
  - tqdm
  # The chapters
  - distributed
  - matplotlib-base
  - pandas
  - scikit-learn
  - statsmodels
  - sympy=1.14
  # The book, its tests and JupyterLab
  - jupyter-book=1.0.4
  - myst-nb=1.4
  - sphinx-book-theme=1.3
  - jupytext
  - hypothesis
  - nbval
  - pytest-xdist
  - jupyterlab
  - jupyterlab-myst
  # mislib itself, and the Sphinx extensions that conda-forge lacks
  - pip:
      - --editable .[lab,test]
