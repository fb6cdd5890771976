"""DeepMask on GrabCut's masks for a laptop, on the frozen DINOv2-S and the patches of deeplab_box_cpu.

    wsis train --config deepmask_cpu --data DATA
    wsis label DATA --weights runs/deepmask_cpu --out masks.json

docs/results.md has its time and score.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.deeplab import for_cpu
from wsis_jax.configs.presets import deeplab_box_cpu, deepmask


def get_config() -> ConfigDict:
    config = for_cpu(deepmask.get_config(), epochs=2.0, batch_size=16, learning_rate=0.002)
    config.view = deeplab_box_cpu.get_config().view
    config.deepmask.update(width=8, rank=256, score_widths=(64,), dropout=0.2, negatives=0.1)
    config.deepmask.neck.width = 96
    config.optimizer.rate_factors = (("head.down", 0.05), ("head.up", 0.05), ("head.hidden", 0.1))
    return config
