"""Semantic segmentation for a laptop: a light head on a frozen DINOv2-S, on dino's masks.

    wsis train --config semantic_cpu --data DATA

It is box-only. docs/results.md has its time and score.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.deeplab import for_cpu
from wsis_jax.configs.presets import semantic


def get_config() -> ConfigDict:
    config = for_cpu(semantic.get_config(), epochs=3.0, batch_size=8, learning_rate=0.0015)
    config.data.method = "dino"
    config.view.update(canvases=((448, 336), (336, 448)), stretch=True, crop=0)
    config.deeplab.update(width=256, dilations=(), dropout=0.1)  # convolutions here overfit a few thousand images
    config.test.crf.update(
        steps=5, smooth_weight=1.0, smooth_sigma=2.0, colour_weight=5.0, place_sigma=25.0, colour_sigma=7.0
    )
    return config
