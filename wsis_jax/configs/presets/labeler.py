"""Adapts the dino labeller to a dataset's boxes, starting from the shipped weights.

    wsis train --config labeler --data DATA
    wsis label DATA --weights runs/labeler --out masks.json

With --config.labeler.start_from= it starts from nothing, as scripts/retrain_dino.py does for the shipped weights.
docs/labelling.md has the method.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.base import base_config


def get_config() -> ConfigDict:
    config = base_config()
    config.task = "labeler"
    config.data.default = "pascal"
    config.backbone.update(name="dinov2+colours", layers=(9, 12))
    # Each box is seen in `crops` fixed crops, with margins drawn from this range of shares of its sides.
    config.view = ConfigDict({"side": 224, "margins": (0.08, 0.3), "crops": 1})
    config.labeler = ConfigDict(
        {
            "start_from": "shipped",  # or "" for random weights
            "width": 96,
            "blocks": 2,
            "dropout": 0.2,  # the share of the backbone's channels that each example loses
            "cues": {  # weights in the logit of the training target
                "seed": 4.0,  # the masks of data.method
                "affinity": 6.0,
                "teacher": 6.0,
                "occluder": 4.0,
                "other_class": 8.0,
                "lookalikes": 2.0,
                "bias": 0.3,
                "fade": 0.85,  # the share of the first two that goes once the teacher is trusted
                "warmup_steps": (100, 300),  # between these, the learned cues come in
                "temperature": 0.15,
                "sharpness": 1.5,
            },
            "colour": {"reaches": (1, 2, 4), "weight": 10.0, "sigma": 7.0, "steps": 4},
        }
    )
    config.test = ConfigDict(
        {
            "side": 280,  # finer than in training: the head works on a grid of any size
            "margin": 0.17,
            "bias": 2.0,  # added to the logits, because the mean field wears thin parts away
            "colour": {"reaches": (1, 2, 4, 8), "weight": 8.0, "sigma": 6.0, "steps": 5},
        }
    )
    config.optimizer.update(name="adamw", learning_rate=0.004, weight_decay=0.1, schedule="cosine", warmup_steps=20)
    config.optimizer.clip_norm = 1.0
    config.train.update(epochs=4.0, min_steps=600, batch_size=16, teacher_decay=0.97)
    return config
