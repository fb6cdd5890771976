"""Each published network against the outputs of timm or transformers, which scripts/make_references.py recorded."""

from pathlib import Path

import jax
import numpy as np
import pytest
from ml_collections import ConfigDict

from tests.samples import mask_iou
from wsis_jax import InputError, label_image
from wsis_jax.models.backbones.table import build_backbone
from wsis_jax.models.pretrained import Pretrained

REFERENCE = np.load(Path(__file__).with_name("references.npz"))
BACKBONES = {
    "vgg16": ("vgg16", "timm/vgg16.tv_in1k"),
    "resnet18": ("resnet", "timm/resnet18.a1_in1k"),
    "resnet50": ("resnet", "timm/resnet50.a1_in1k"),
    "dinov2": ("dinov2", "facebook/dinov2-small"),
}


def build(name, weights):
    return build_backbone(
        ConfigDict({"name": name, "weights": weights, "frozen_layers": 2, "layers": ()}), "float32", None
    )


def assert_matches(found, name):
    np.testing.assert_allclose(found[..., ::16], REFERENCE[name], atol=1e-3 * np.abs(REFERENCE[name]).max())


@pytest.mark.parametrize("name", BACKBONES)
def test_backbones(name):
    backbone = build(*BACKBONES[name])
    features = jax.jit(lambda model, images: model(images))(backbone, REFERENCE["image"][None])
    assert features.shape == (1, 112 // backbone.stride, 224 // backbone.stride, backbone.channels)
    assert_matches(features, name)
    if name == "vgg16":
        fc6, fc7 = backbone.top_layers()
        assert_matches(jax.nn.relu(fc7(jax.nn.relu(fc6(features[:, :, :7].reshape(1, -1))))), "fc7")


def test_sam():
    masks = label_image(REFERENCE["image"], REFERENCE["boxes"], size=1024).mask
    assert mask_iou(masks, REFERENCE["sam"]).mean() >= 0.99


def test_a_folder_gives_the_same_weights_as_the_name(tmp_path):
    Pretrained("timm/resnet18.a1_in1k").copy_to(tmp_path)
    assert Pretrained(str(tmp_path)).key() == Pretrained("timm/resnet18.a1_in1k").key()
    with pytest.raises(InputError, match="weights of another network"):
        build("vgg16", str(tmp_path))


def test_weights_that_cannot_be_loaded_name_the_offline_route(tmp_path):
    with pytest.raises(InputError, match=r"no model.safetensors.*Offline"):
        build("resnet", str(tmp_path))
    (tmp_path / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(InputError, match="Offline"):
        build("resnet", str(tmp_path))
