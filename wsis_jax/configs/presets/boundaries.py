"""The boundary detector of grabcut-plus and mcg, from BSDS500's generic boundaries.

    wsis train --config boundaries --data BSDS500
    wsis label DATA --method grabcut-plus --weights runs/boundaries --out masks.json

scripts/retrain_boundaries.py makes the shipped weights with it. docs/results.md has its time and score.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.base import base_config


def get_config() -> ConfigDict:
    config = base_config()
    config.task = "boundaries"
    config.data.method = "given"
    config.backbone.layers = (4, 8, 12)
    # Each image is seen in `crops` fixed crops, whose sides are from `least_share` of its own to all of them.
    config.view = ConfigDict({"side": 224, "crops": 10, "least_share": 0.4})
    config.boundaries = ConfigDict(
        {
            "width": 64,  # on the backbone's grid
            "fine_width": 16,  # on the output's
            "dropout": 0.2,
            "positive_weight": 3.0,
            "side_weight": 0.2,  # of each side output's loss, beside the fused one's
        }
    )
    config.optimizer.update(name="adamw", learning_rate=0.004, weight_decay=0.1, schedule="cosine", warmup_steps=30)
    config.optimizer.clip_norm = 1.0
    config.train.update(epochs=4.0, batch_size=4)
    return config
