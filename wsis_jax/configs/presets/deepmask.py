"""DeepMask (Pinheiro et al. 2015) on VGG-16 and GrabCut's masks, for an accelerator.

    wsis train --config deepmask
    wsis label DATA --weights runs/deepmask --out masks.json

docs/departures.md says where it differs from the published one.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.base import base_config
from wsis_jax.configs.deeplab import light_head, patch_view


def get_config() -> ConfigDict:
    config = base_config()
    config.update(task="deepmask", cpu_preset="deepmask_cpu")
    config.data.default = "pascal-augmented"
    config.backbone.update(name="vgg16", weights="timm/vgg16.tv_in1k", frozen=False)
    config.view = patch_view(side=224, margin=0.375, stretch=False)  # the object's longer side is 128 px
    config.deepmask = ConfigDict(
        {
            "neck": light_head(),
            "width": 512,  # of the mask branch's 1 x 1 convolution
            "rank": 512,  # of its linear layer
            "size": 56,
            "score_widths": (512, 1024),
            "dropout": 0.5,  # in the score branch
            "score_weight": 1 / 32,
            "negatives": 1.0,  # the patches without an object that are tried, for each with one
        }
    )
    config.optimizer.weight_decay = 0.00005
    config.train.update(epochs=20.0, batch_size=32, pass_size=32, checkpoint_minutes=20.0)
    return config
