"""DeepLab-BOX on GrabCut's masks: LargeFOV with the box as a fourth input channel, for an accelerator.

    wsis train --config deeplab_box
    wsis label DATA --weights runs/deeplab_box --out masks.json

The thesis quotes AP50 44.8 for it, on Fast R-CNN's boxes.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.deeplab import deeplab_config, patch_view


def get_config() -> ConfigDict:
    config = deeplab_config("deeplab-box")
    config.cpu_preset, config.backbone.name = "deeplab_box_cpu", "vgg16-dilated+box"
    config.view = patch_view(side=320, margin=0.25, stretch=False)
    return config
