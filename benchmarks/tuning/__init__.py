"""The race of `TuningFree` against untuned optimizers and tuned SGD, on real data."""
