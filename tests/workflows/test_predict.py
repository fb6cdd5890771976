import json

import cv2
import jax
import numpy as np

from tests.samples import text
from wsis_jax import Predictor, read_dataset
from wsis_jax.core.views import View
from wsis_jax.models.detector import Detections


def test_a_batch_of_any_sizes_gives_what_single_images_give(run, data):
    photo, predictor = read_dataset(data).samples[0].read_image(), Predictor(run)
    images = [photo, cv2.resize(photo, (1500, 1100)), photo[:1, :1], photo[:, :40]]
    for image, together in zip(images, predictor.predict_batch(images, 0.1, batch=3), strict=True):
        alone = predictor(image, 0.1)
        np.testing.assert_allclose(together.xyxy, alone.xyxy, atol=0.2)
        assert (np.diff(alone.confidence) <= 0).all()
        assert alone.dense_masks(*image.shape[:2]).any(axis=(1, 2)).all()


def test_a_mask_is_pasted_where_its_frame_lies(run):
    masks, frame = np.zeros((1, 8, 8), np.float32), np.float32([[-16, 16, 48, 80]])
    masks[0, 2:6, 1:4] = 1
    task, view = Predictor(run).task, View.stretched((256, 128), [(128, 128)])
    task.config.test.mask_threshold = 0.5
    [mask] = task.instances(Detections(frame, np.zeros(1), np.ones(1), masks, frame), view, None, 0).masks
    assert mask.window == (0, 32, 32, 64)


def test_overlays_go_to_a_folder_of_their_own(run, data, tmp_path, wsis):
    words = "predict", run, data.parent / "images", "--limit", 2, "--out", tmp_path / "found.json", "--overlays"
    assert [wsis(*words, tmp_path / "drawn")[0] for _ in range(2)] == [0, 0]
    assert sorted(file.name for file in tmp_path.glob("drawn/*.jpg")) == ["0.jpg", "1.jpg"]
    for taken in (data.parent / "images", text(tmp_path / "mine/notes.txt", "keep").parent, run):
        assert wsis(*words, taken)[0] == 2


def test_an_export_gives_the_predictors_arrays(run, data, tmp_path, wsis):
    assert wsis("export", run, "--out", tmp_path / "model")[0] == 0
    description = json.loads((tmp_path / "model/model.json").read_text())
    [name], pixels = description["canvases"], read_dataset(data).samples[0].read_image()[None]
    exported, sizes = jax.export.deserialize((tmp_path / "model" / name).read_bytes()), np.float32([[128, 128]])
    assert (exported.platforms, description["classes"]) == (("cpu", "cuda", "tpu"), ["disc", "triangle", "cross"])
    wanted = Predictor(run).compiled(pixels, sizes)
    for field, value in exported.call(pixels, sizes).items():
        np.testing.assert_allclose(value[0, :3], getattr(wanted, field)[0, :3], atol=1e-2)
