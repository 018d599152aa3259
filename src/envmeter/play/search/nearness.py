"""Says how near a step is to success. A search can follow that where success itself is rare."""

from dataclasses import dataclass
from typing import Any

MOST_FEATURES = 128
SHRINKAGE = 0.003
"""Added to each variance, in units of the feature's own. Few samples make some look like zero."""


@dataclass(frozen=True)
class Region:
    """A normal distribution that was fitted to the features of successful steps."""

    centre: list[float]
    whitening: list[list[float]]

    @classmethod
    def around(cls, samples: list[list[float]], scale: list[float]) -> "Region | None":
        import numpy as np

        if len(samples) < 2 or len(scale) > MOST_FEATURES:
            return None
        covariance = np.atleast_2d(np.cov(np.divide(samples, scale), rowvar=False))
        variances, axes = np.linalg.eigh(covariance)
        whitening = axes / np.sqrt(variances.clip(0) + SHRINKAGE) / np.reshape(scale, (-1, 1))
        return cls(np.mean(samples, 0).tolist(), whitening.tolist())

    def least_distance(self, features: list[Any]) -> float:
        """Return the Mahalanobis distance of the nearest of some steps."""
        import numpy as np

        squares = ((np.array(features) - self.centre).dot(self.whitening) ** 2).sum(1)
        return float(np.sqrt(np.nan_to_num(squares, nan=1e12, posinf=1e12).min()))


def count_cells(features: list[Any], scale: list[float]) -> int:
    """Count the places that some steps visited. A search for success prefers many."""
    import numpy as np

    return len({cell.tobytes() for cell in np.floor(np.divide(features, scale))})
