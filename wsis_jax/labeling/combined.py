"""Labellers made of other labellers (Schmidt 2017, 5.2.1 and 6.2; Khoreva et al. 2017)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wsis_jax.core.cache import content_key
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb
from wsis_jax.labeling.labeller import Prompts, SoftMask
from wsis_jax.labeling.table import DEFAULT_VOTERS, entry_of, make_labeller


class VoteLabeller:
    """The voters' mean probability; or with `agree`, the pixels that at least that many take for the object."""

    name = "vote"

    def __init__(self, voters: Sequence[str] = DEFAULT_VOTERS, agree: int = 0, weights: str | None = None) -> None:
        """`weights` go to the voters that take any."""
        if "vote" in voters or not 0 <= agree <= len(voters):
            raise InputError("vote takes other methods as --voters, and an --agree of at most their number")
        self.voters = [make_labeller(v, weights=weights if "weights" in entry_of(v).options else None) for v in voters]
        self.agree, self.pretrained_on_masks = agree, any(voter.pretrained_on_masks for voter in self.voters)
        self.key = content_key(self.name, 1, [voter.key for voter in self.voters], agree)

    def prepare(self, image: Rgb, prompts: Prompts) -> list[Any]:
        return [voter.prepare(image, prompts) for voter in self.voters]

    def segment(self, prepared: list[Any], index: int) -> SoftMask:
        masks = [voter.segment(own, index) for voter, own in zip(self.voters, prepared, strict=True)]
        window = Window.around(mask.window for mask in masks)
        votes = np.stack([mask.within(window).probability for mask in masks])
        probability = np.sort(votes, axis=0)[-self.agree] if self.agree else votes.mean(axis=0)
        result, each = probability >= 0.5, votes >= 0.5
        agreement = (each & result).sum(axis=(1, 2)) / np.maximum((each | result).sum(axis=(1, 2)), 1)
        return SoftMask(window, probability, float(agreement.mean()))


class GrabCutMcgLabeller(VoteLabeller):
    """The thesis's plain intersection."""

    name = "grabcut-mcg"

    def __init__(self, weights: str | None = None) -> None:
        super().__init__(("grabcut", "mcg"), 2, weights)


class McgGrabCutPlusLabeller(VoteLabeller):
    """Simple Does It's: the object where both agree, and the rest of the box ignored."""

    name = "mcg-grabcut-plus"

    def __init__(self, weights: str | None = None) -> None:
        super().__init__(("mcg-best", "grabcut-plus"), 2, weights)

    def segment(self, prepared: list[Any], index: int) -> SoftMask:
        mask = super().segment(prepared, index)
        return replace(mask, ignore=mask.probability < min(0.5, mask.probability.max()))
