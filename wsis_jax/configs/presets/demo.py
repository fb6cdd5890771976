"""The whole flow on generated scenes, with nothing to download.

    wsis train --config demo

docs/results.md has its time and score.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import weak_grabcut_cpu


def get_config() -> ConfigDict:
    config = weak_grabcut_cpu.get_config()
    config.data.default = "scenes"
    config.backbone.update(name="small", weights="", frozen=False, layers=())
    config.view.update(short_side=128, long_side=128, canvases=((128, 128),))
    config.cascade.update(neck_widths=(32,), neck_dilations=(), feature_dropout=0.0, pathway_width=128)
    config.cascade.rpn.update(width=48, proposals=(300, 32))
    config.cascade.rois.samples = 16
    config.test.update(proposals=(300, 32), detections=20)
    config.optimizer.learning_rate = 0.002
    config.train.update(epochs=4.0)
    return config
