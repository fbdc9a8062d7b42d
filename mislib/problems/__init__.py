"""Problems with proven constants, and linear models on your own data.

The first seven start at the origin and have minimum 0, at a point at distance 1. Their noise has
length exactly `noise`: an independent random sign in each coordinate.
"""

from mislib.problems.correlated import biased, top1, twist
from mislib.problems.hidden import shear, warp
from mislib.problems.linear import LinearModel, linear_model
from mislib.problems.transformed import spin, trap

__all__ = [
    "LinearModel",
    "biased",
    "linear_model",
    "shear",
    "spin",
    "top1",
    "trap",
    "twist",
    "warp",
]
