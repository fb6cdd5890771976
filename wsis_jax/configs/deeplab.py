"""The fields of the networks of Khoreva et al. 2017, with the published values. See docs/departures.md."""

import copy
from typing import Any

from ml_collections import ConfigDict

from wsis_jax.configs.base import base_config

_DEEPLAB_CRF = {
    "steps": 10,  # 0 for no CRF
    "smooth_weight": 3.0,
    "smooth_sigma": 3.0,
    "colour_weight": 4.0,
    "place_sigma": 121.0,
    "colour_sigma": 5.0,
}
# The rows of the supplement's table S2, as fields of any semantic config.
_VARIANTS: dict[str, dict[str, Any]] = {
    "Box": {
        "data.method": "box",
        "rounds.enforce_boxes": True,
        "rounds.least_fill": 0.5,
        "rounds.crf": True,
    },
    "Box^i": {"data.method": "box-inner"},
    "M∩G+": {"data.method": "mcg-grabcut-plus"},
    "M∩G+, semi": {"data.method": "mcg-grabcut-plus", "data.keep_masks": True, "data.mask_share": 0.14},
    "Full": {"data.method": "given"},
}


def as_variant(config: ConfigDict, name: str, rounds: int = 3) -> ConfigDict:
    """A copy of a semantic config as a row of table S2. The rounds of Box share the schedule between them."""
    config = copy.deepcopy(config)
    config.update_from_flattened_dict(_VARIANTS[name])
    if name == "Box":
        train, config.rounds.count = config.train, rounds
        train.update(
            steps=-(-train.steps // rounds), epochs=train.epochs / rounds, min_steps=-(-train.min_steps // rounds)
        )
    return config


def deeplab_config(task: str) -> ConfigDict:
    """LargeFOV on VGG-16, and the supplement's schedule."""
    config = base_config()
    config.task = task
    config.data.default = "pascal-augmented"
    config.backbone.update(name="vgg16-dilated", weights="timm/vgg16.tv_in1k", frozen=False)
    config.deeplab = light_head() | {"dropout": 0.5, "detail": 2}  # `detail` parts lie along a cell of the light head
    config.optimizer.update(decay_at=(1 / 3, 2 / 3), rate_factors=(("head.classifier", 10.0),))
    config.train.update(steps=6000, batch_size=30, pass_size=15, checkpoint_minutes=20.0)
    return config


def light_head() -> dict[str, Any]:
    """The layers that a frozen backbone needs before a classifier. A width of 0 leaves them out."""
    return {"width": 0, "dilations": (1, 2, 4), "dropout": 0.1}


def crf_fields() -> ConfigDict:
    return ConfigDict({"crf": _DEEPLAB_CRF})


def patch_view(side: int, margin: float, stretch: bool) -> ConfigDict:
    """How a network that sees one box at a time is shown it."""
    return ConfigDict(
        {
            "side": side,
            "margin": margin,  # around the box, as a share of its sides
            "stretch": stretch,  # the box to a square; otherwise its longer side decides the patch
            "shift": 16 / 224,  # the most that training moves a patch, as a share of its side
            "zoom": 2**0.25,  # and the most that it scales one by
        }
    )


def for_cpu(config: ConfigDict, epochs: float, batch_size: int, learning_rate: float) -> ConfigDict:
    """The same task on a frozen DINOv2-S, whose features are computed once."""
    config.cpu_preset, config.data.default = "", "pascal"
    config.backbone.update(name="dinov2", weights="facebook/dinov2-small", layers=(8, 12))
    config.backbone.update(frozen=True, mirror_features=True)
    config.optimizer.update(name="adamw", learning_rate=learning_rate, weight_decay=0.05, rate_factors=())
    config.optimizer.update(schedule="cosine", warmup_steps=50, clip_norm=1.0)
    config.train.update(steps=0, epochs=epochs, min_steps=400, batch_size=batch_size)
    config.train.update(pass_size=0, checkpoint_minutes=5.0)
    return config
