"""DeepLab-BOX on GrabCut's masks for a laptop. The backbone is a frozen DINOv2-S, so the box enters the head.

    wsis train --config deeplab_box_cpu --data DATA
    wsis label DATA --weights runs/deeplab_box_cpu --out masks.json

docs/results.md has its time and score.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.deeplab import for_cpu
from wsis_jax.configs.presets import deeplab_box


def get_config() -> ConfigDict:
    config = for_cpu(deeplab_box.get_config(), epochs=2.0, batch_size=16, learning_rate=0.002)
    config.view.update(margin=0.17, stretch=True, side=224, shift=0.04, zoom=1.08)
    config.deeplab.update(width=96, dropout=0.1, detail=4)
    return config
