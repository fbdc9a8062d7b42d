"""Gradient oracles: users' functions, and the transformations that compose around any oracle."""

from mislib.oracles.protocol import Oracle, OracleLike, Sampler, as_oracle

__all__ = ["Oracle", "OracleLike", "Sampler", "as_oracle"]
