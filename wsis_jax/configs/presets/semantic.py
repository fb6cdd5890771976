"""DeepLab-LargeFOV on M∩G+ masks, the main system of Khoreva et al. 2017, for an accelerator.

    wsis train --config semantic

The paper reports mIoU 65.7 on VOC 2012 val.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.base import whole_image_view
from wsis_jax.configs.deeplab import crf_fields, deeplab_config


def get_config() -> ConfigDict:
    config = deeplab_config("semantic")
    config.cpu_preset, config.data.method = "semantic_cpu", "mcg-grabcut-plus"
    config.view = whole_image_view()
    config.view.update(canvases=((504, 384), (384, 504), (504, 504)), short_side=500, long_side=500)
    config.view.crop = 320  # the side of the random part of a view that training shows; 0 for all of it
    config.test = crf_fields()
    return config
