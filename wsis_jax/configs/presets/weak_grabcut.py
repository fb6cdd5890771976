"""Weak-MNC on GrabCut's masks, as in the thesis: VGG-16 at 600 px, for an accelerator.

    wsis train --config weak_grabcut

Without --data it downloads VOC 2012 and SBD. The thesis reports AP50 45.3 and AP75 14.1.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.cascade import cascade_config


def get_config() -> ConfigDict:
    config = cascade_config()
    config.cpu_preset = "weak_grabcut_cpu"
    config.data.default = "pascal"
    config.backbone.update(name="vgg16", weights="timm/vgg16.tv_in1k", frozen=False, frozen_layers=7)
    config.train.update(steps=25_000, batch_size=8, pass_size=8, checkpoint_minutes=20.0)
    return config
