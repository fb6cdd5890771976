"""Running the boundary detector on pixels."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from wsis_jax.baselines.crop import Plane
from wsis_jax.core.images import Rgb
from wsis_jax.core.resize import resize
from wsis_jax.labeling.trained import Trained
from wsis_jax.models.compiled import Compiled
from wsis_jax.models.layers import freeze
from wsis_jax.models.shipped import BOUNDARIES, load_head


@dataclass(frozen=True)
class BoundaryDetector:
    """Equal detectors share one loaded network, as the voters of an ensemble do."""

    key: str
    trained: Trained = field(compare=False)

    @classmethod
    def open(cls, weights: str | None = None) -> "BoundaryDetector":
        trained = Trained("boundaries", BOUNDARIES, weights)
        return cls(trained.key, trained)

    def __call__(self, pixels: Rgb, side: int) -> Plane:
        """A square map, from 0 to 1, of the pixels stretched to `side` by `side`. Each side compiles once."""
        return self.each([(pixels, side)], 1)[0]

    def each(self, pictures: Iterable[tuple[Rgb, int]], batch: int | None = None) -> list[Plane]:
        return list(_loaded(self).each(((resize(pixels, side, side),) for pixels, side in pictures), batch))


@lru_cache(maxsize=2)
def _loaded(detector: BoundaryDetector) -> Compiled:
    task, network = detector.trained.build()
    if not detector.trained.run:
        load_head(network.head, BOUNDARIES)
    freeze(network.head)
    return Compiled(network, lambda net, pixels: task.predict(net.head, net.features(pixels), pixels))
