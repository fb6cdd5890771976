"""The peers' side of each comparison, as in ours.py. Where nothing does the same job, it is a plain baseline."""

import base64
import functools
import json
import shutil
from typing import Any

import cv2
import numpy as np
from PIL import Image

from scripts.timing import peers
from scripts.timing.inputs import HUGE, Input
from scripts.timing.ours import DETECTIONS, Work, blotches, pipeline_images
from wsis_jax.core.dataset import Sample
from wsis_jax.core.threads import thread_map

_sam = functools.cache(peers.transformers_sam)
_mask_rcnn = functools.cache(peers.torchvision_mask_rcnn)


def grabcut(input: Input, _: str) -> Work:
    dataset = input.read("coco.json")
    boxes = lambda: ((image, box) for s in dataset for image in [s.read_image()] for box in s.instances.xyxy)  # noqa: E731
    return lambda: sum(thread_map(lambda job: peers.opencv_grabcut(*job).sum(), boxes()))


def hed_grabcut(input: Input, _: str) -> Work:
    """The parts of the published GrabCut+: a pass of HED's VGG-16 over each image, and then the cuts."""
    import torch
    from torchvision.models import vgg

    dataset, cuts = input.read("coco.json"), grabcut(input, "")
    trunk = vgg.make_layers(vgg.cfgs["D"][:-1]).to(peers.torch_device())

    @torch.inference_mode()
    def work() -> None:
        for sample in dataset:
            trunk(peers.as_tensor(sample.read_image())[None])
        cuts()

    return work


def sam(input: Input, _: str) -> Work:
    dataset, label = input.read("coco.json"), _sam()
    return lambda: sum(label(s.read_image(), s.instances.xyxy).sum() for s in dataset)


def crf(input: Input, _: str) -> Work:
    from wsis_jax.baselines.crf import CrfSettings

    scenes = [(image, blotches(image)) for image in (sample.read_image() for sample in input.read())]
    return lambda: [peers.pydensecrf_labels(image, logits, CrfSettings()) for image, logits in scenes]


def coco_read(input: Input, _: str) -> Work:
    from pycocotools.coco import COCO

    return functools.partial(COCO, str(input.file("coco.json")))


def supervision_read(input: Input, kind: str) -> Work:
    from supervision import DetectionDataset

    path = input.file(kind)
    if kind == "voc":
        return lambda: DetectionDataset.from_pascal_voc(str(path / "JPEGImages"), str(path / "Annotations"))
    if kind == "yolo":
        parts = [(path / "images" / s.name, s) for s in (path / "labels").iterdir()]
        return lambda: [DetectionDataset.from_yolo(str(a), str(b), str(path / "data.yaml")) for a, b in parts]
    return lambda: DetectionDataset.from_coco(str(input.folder), str(path))


def globox_read(input: Input, kind: str) -> Work:
    from globox import AnnotationSet

    return functools.partial(
        AnnotationSet.from_labelme if kind == "labelme" else AnnotationSet.from_cvat, input.file(kind)
    )


def sbd_read(input: Input, _: str) -> Work:
    """Each instance's box from the places of its pixels."""
    import scipy.io

    def boxes(file: Any) -> list[Any]:
        record = scipy.io.loadmat(file, squeeze_me=True, struct_as_record=False)["GTinst"]
        places = (np.nonzero(record.Segmentation == n + 1) for n in range(np.size(record.Categories)))
        return [(x.min(), y.min(), x.max(), y.max()) for y, x in places if len(x)]

    return lambda: list(map(boxes, input.file("sbd").glob("inst/*")))


def supervision_write(input: Input, format: str) -> Work:
    from supervision import DetectionDataset

    dataset = DetectionDataset.from_coco(str(input.folder), str(input.file("truth.json")), force_masks=True)
    out = input.folder / "written-by-peer"
    shutil.rmtree(out, ignore_errors=True)
    if format == "yolo":
        return lambda: dataset.as_yolo(str(out / "images"), str(out / "labels"), str(out / "data.yaml"))
    if format == "voc":
        return lambda: dataset.as_pascal_voc(str(out / "images"), str(out / "labels"))
    return lambda: dataset.as_coco(annotations_path=str(out / "coco.json"))


def rle_write(input: Input, _: str) -> Work:
    """Each mask encoded by pycocotools at the image's size, and one json.dump."""
    from pycocotools import mask as coco_mask

    dataset = input.read()

    def records(sample: Sample) -> list[dict[str, Any]]:
        objects = sample.read_instances()
        masks = (m and np.asfortranarray(m.dense(sample.height, sample.width)) for m in objects.masks or ())
        shapes = ("" if mask is None else coco_mask.encode(mask)["counts"].decode() for mask in masks)
        rows = zip(objects.class_id.tolist(), objects.xyxy.tolist(), shapes, strict=True)
        return [{"image_id": sample.id, "category_id": c, "bbox": box, "segmentation": shape} for c, box, shape in rows]

    return lambda: (input.folder / "peer.json").write_text(json.dumps([r for s in dataset for r in records(s)]))


def png_write(input: Input, _: str) -> Work:
    """Each mask painted at the image's size, and Pillow's PNG."""
    dataset = input.read()

    def write(sample: Sample) -> None:
        objects, classes = sample.read_instances(), np.zeros((sample.height, sample.width), np.uint8)
        for mask, class_id in zip(filter(None, objects.masks or ()), objects.class_id, strict=True):
            classes[mask.dense(sample.height, sample.width)] = class_id % 255 + 1
        Image.fromarray(classes).save(input.folder / "peer.png")

    return lambda: list(map(write, dataset))


def records(input: Input, _: str) -> Work:
    """TFRecords as TensorFlow's detection tools lay them out: the image's bytes, and a PNG for each mask."""
    import tensorflow as tf

    dataset = input.read()

    def record(sample: Sample) -> bytes:
        masks = (m.dense(sample.height, sample.width) for m in filter(None, sample.read_masks()))
        files = [cv2.imencode(".png", mask.view(np.uint8))[1].tobytes() for mask in masks]
        fields = {"image": [sample.path.read_bytes()], "masks": files, "boxes": [sample.instances.xyxy.tobytes()]}
        features = {name: tf.train.Feature(bytes_list={"value": value}) for name, value in fields.items()}
        return tf.train.Example(features={"feature": features}).SerializeToString()

    def work() -> None:
        with tf.io.TFRecordWriter(str(input.folder / "peer.tfrecord")) as writer:
            for serialised in map(record, dataset):
                writer.write(serialised)

    return work


def pipeline(input: Input, _: str) -> Work:
    """torchvision's detection transforms: decode, masks from RLE, a short side of 600 px, and a flip."""
    import torch
    from pycocotools.coco import COCO
    from torchvision import io, tv_tensors
    from torchvision.transforms import v2

    coco = COCO(str(input.file("truth.json")))
    change = v2.Compose([v2.Resize(600, max_size=1000), v2.RandomHorizontalFlip()])

    def example(id: int) -> Any:
        masks = torch.from_numpy(np.stack([coco.annToMask(each) for each in coco.imgToAnns[id]]))
        return change(io.decode_image(str(input.folder / coco.imgs[id]["file_name"]), "RGB"), tv_tensors.Mask(masks))

    return lambda: sum(len(example(id)) for id in np.resize(list(coco.imgToAnns), pipeline_images(input)).tolist())


def step(input: Input, batch: str) -> Work:
    """One update, on copies of one image."""
    sample = input.read().samples[0]
    return peers.torchvision_mask_rcnn_update(sample.read_image(), sample.read_instances(), int(batch))


def predict(input: Input, batch: str) -> Work:
    samples, model, size = input.read().samples, _mask_rcnn(DETECTIONS), int(batch)
    groups = [samples[start : start + size] for start in range(0, len(samples), size)]
    return lambda: sum(len(model([sample.read_image() for sample in group])) for group in groups)


def evaluate(input: Input, library: str) -> Work:
    """COCO's figures for boxes and masks, which are a part of what we compute."""
    if library == "hotcoco":
        from hotcoco import COCO, COCOeval
    else:
        from pycocotools.coco import COCO  # type: ignore[no-redef]
        from pycocotools.cocoeval import COCOeval  # type: ignore[no-redef]
    files = [str(input.file(name)) for name in ("truth.json", "found.json")]

    def work() -> None:
        truth = COCO(files[0])
        found = truth.loadRes(files[1])
        for kind in ("bbox",) if input.name == HUGE else ("bbox", "segm"):
            scoring = COCOeval(truth, found, kind)
            scoring.evaluate()
            scoring.accumulate()
            scoring.summarize()

    return work


def report(input: Input, _: str) -> Work:
    """supervision's annotators, and each picture as a JPEG in one page."""
    import supervision

    file, annotators = input.file("truth.json"), (supervision.MaskAnnotator(), supervision.BoxAnnotator())

    def work() -> None:
        with (input.folder / "peer.html").open("w") as page:
            for _, image, objects in supervision.DetectionDataset.from_coco(str(input.folder), str(file), True):
                for annotator in annotators:
                    image = annotator.annotate(image, objects)
                scale = min(1, 640 / max(image.shape))
                picture = cv2.imencode(
                    ".jpg", cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
                )
                page.write(f'<img src="data:image/jpeg;base64,{base64.b64encode(picture[1]).decode()}">')

    return work
