"""The two random streams of a run. Each depends on the seed and on nothing else."""

from numpy.random import SFC64, Generator, SeedSequence

from mislib import inputs


def oracle_rng(seed: int) -> Generator:
    """The generator that `minimize(..., seed=seed)` hands to the oracle."""
    return Generator(SFC64(inputs.whole(seed, "seed", high=2**128)))


def method_rng(seed: int) -> Generator:
    """A second stream, so that a method's own draws leave all competitors the same samples."""
    return Generator(SFC64(SeedSequence(inputs.whole(seed, "seed", high=2**128), spawn_key=(1,))))
