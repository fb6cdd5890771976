"""Record what timm and transformers make of a generated scene, for the tests. It needs the benchmark extra.

python -m scripts.make_references
"""

from pathlib import Path

import cv2
import numpy as np
import timm
import torch
from transformers import Dinov2Model

from scripts.timing.peers import transformers_sam
from wsis_jax.models.layers import IMAGENET_MEAN, IMAGENET_STD
from wsis_jax.workflows.scenes import draw_scene

OUT = Path(__file__).parents[1] / "tests/models/references.npz"
CHANNELS = np.s_[..., ::16]  # enough to expose any wrong layer, in a small file


@torch.inference_mode()
def references() -> dict[str, np.ndarray]:
    scene, objects = draw_scene(np.random.default_rng(3))
    image = cv2.resize(scene, (224, 112))
    pixels = torch.tensor((image / 255 - IMAGENET_MEAN) / IMAGENET_STD).float().permute(2, 0, 1)[None]
    vgg = timm.create_model("vgg16.tv_in1k", pretrained=True).eval()
    maps = {"vgg16": vgg.features[:-1](pixels)}
    for name in ("resnet18", "resnet50"):
        maps[name] = timm.create_model(f"{name}.a1_in1k", pretrained=True, features_only=True).eval()(pixels)[3]
    found = {name: value.permute(0, 2, 3, 1).numpy()[CHANNELS] for name, value in maps.items()}
    found["fc7"] = vgg.pre_logits(maps["vgg16"][..., :7]).flatten(1).numpy()[CHANNELS]
    tokens = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()(pixels).last_hidden_state
    found["dinov2"] = tokens[:, 1:].reshape(1, 8, 16, -1).numpy()[CHANNELS]
    boxes = objects.xyxy * np.tile((224 / 128, 112 / 128), 2)
    return found | {"image": image, "boxes": boxes, "sam": transformers_sam()(image, boxes)}


if __name__ == "__main__":
    np.savez_compressed(OUT, allow_pickle=False, **references())
