"""The one setting that both betting learners have."""

from dataclasses import dataclass

from mislib import inputs


@dataclass(frozen=True)
class Endowed:
    """A learner that starts with some wealth ε, in units of regret."""

    wealth: float | None = None

    def __post_init__(self) -> None:
        if self.wealth is not None:
            inputs.store(self, wealth=inputs.positive(self.wealth, "wealth"))

    def epsilon(self, G: float, diameter: float) -> float:
        """The starting wealth: `wealth`, or G·diameter/2 if that is None."""
        return G * diameter / 2 if self.wealth is None else self.wealth
