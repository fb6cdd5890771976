"""A box's mask from MCG's proposals for the whole image."""

from concurrent.futures import Future
from dataclasses import asdict

from wsis_jax.baselines.mcg.multiscale import Settings
from wsis_jax.baselines.mcg.proposals import Proposals
from wsis_jax.baselines.mcg.ranking import shipped_ranking
from wsis_jax.core.cache import content_key
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb
from wsis_jax.core.threads import Background, core_count
from wsis_jax.labeling.boundaries import BoundaryDetector
from wsis_jax.labeling.labeller import Prompts, SoftMask

Prepared = tuple[Future[Proposals], list[Window]]


class McgLabeller:
    name, pretrained_on_masks, rule = "mcg", False, staticmethod(Proposals.united)

    def __init__(self, weights: str | None = None) -> None:
        self.detector, self.settings = BoundaryDetector.open(weights), Settings()
        self.key = content_key(self.name, 1, self.detector.key, shipped_ranking(), asdict(self.settings))
        self.background = Background(core_count())

    def prepare(self, image: Rgb, prompts: Prompts) -> Prepared:
        maps = self.detector.each(((image, side) for side in self.settings.sides), 1)
        proposals = self.background.start(Proposals.of, maps, image.shape[1::-1], shipped_ranking(), self.settings)
        return proposals, prompts.windows(image)

    def segment(self, prepared: Prepared, index: int) -> SoftMask:
        proposals, windows = prepared
        return SoftMask.scored_by_fill(windows[index], self.rule(proposals.result(), windows[index]))


class BestMcgLabeller(McgLabeller):
    name, rule = "mcg-best", staticmethod(Proposals.best_fit)
