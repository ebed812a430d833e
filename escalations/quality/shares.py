"""A count out of a total, with its percentage and confidence interval."""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Share:
    count: int
    of: int

    @property
    def percent(self) -> float:
        return 100 * self.count / self.of if self.of else 0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%, in percent. Unlike the usual one, it has a width at a count of zero."""
        centre = self.count + Z**2 / 2
        spread = Z * sqrt(self.count * (1 - self.percent / 100) + Z**2 / 4)
        low, high = (100 * (centre + side) / (self.of + Z**2) for side in (-spread, spread))
        return abs(round(low, 9)), round(high, 9)  # or zero could come out as a speck above it
