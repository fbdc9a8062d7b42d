"""Many methods over many seeds."""

from mislib.studies.comparing import compare
from mislib.studies.study import Failure, Slope, Study

__all__ = ["Failure", "Slope", "Study", "compare"]
