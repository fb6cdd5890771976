"""Learning MCG's ranking on BSDS500, whose regions are generic and of no object class."""

from pathlib import Path

import cv2
import numpy as np
from jaxtyping import Float

from wsis_jax.baselines.crop import Plane
from wsis_jax.baselines.mcg.candidates import Members, combine_regions
from wsis_jax.baselines.mcg.multiscale import Settings, build_hierarchies
from wsis_jax.baselines.mcg.ranking import Descriptions, Ranking, describe, fit_ranking
from wsis_jax.baselines.regions import RegionMap
from wsis_jax.core.progress import progress
from wsis_jax.core.threads import thread_map
from wsis_jax.formats.bsds import read_regions
from wsis_jax.formats.read import read_dataset
from wsis_jax.labeling.boundaries import BoundaryDetector


def learn_ranking(bsds: Path, detector: BoundaryDetector) -> Ranking:
    dataset, settings = read_dataset(bsds, split="train"), Settings()
    scenes = (([detector(s.read_image(), side) for side in settings.sides], read_regions(bsds, s)) for s in dataset)
    examples = progress(thread_map(lambda scene: _examples(*scene, settings), scenes), "ranking", len(dataset))
    return fit_ranking(*map(np.concatenate, zip(*examples, strict=True)))


def _examples(maps: list[Plane], drawings: list[np.ndarray], settings: Settings) -> tuple[Descriptions, np.ndarray]:
    """A candidate's target is the mean over the annotators of its best IoU with one of their regions."""
    hierarchies = build_hierarchies(maps, settings)
    members = combine_regions(hierarchies.graph, hierarchies.trees, settings.depths)
    ious = np.mean([_best_ious(hierarchies.leaves, members, drawing) for drawing in drawings], axis=0)
    return describe(hierarchies, members), ious


def _best_ious(leaves: RegionMap, members: Members, drawing: np.ndarray) -> Float[np.ndarray, " candidates"]:
    regions = cv2.resize(drawing, leaves.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    table = np.zeros((regions.max() + 1, len(members)), np.float32)
    np.add.at(table, (regions, leaves), 1)
    shared = table @ members.astype(np.float32)
    return (shared / (table.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared)).max(axis=0)
