"""The papers' own figures, in percent unless they are times. None stands where a paper has a dash."""

Row = tuple[float | None, ...]

# Schmidt 2017. By labeller: mIoU with the true boxes, and with YOLO's, each without and with the CRF.
TABLE_5_1: dict[str, Row] = {
    "box": (60.6, None, 54.2, None),
    "grabcut": (69.8, 64.4, 62.0, 57.1),
    "kmeans-mid": (45.5, 56.1, 42.9, 51.3),
    "kmeans-overlap-adaptive": (56.0, 61.7, 47.1, 54.2),
    "kmeans-overlap": (59.2, 55.4, 53.9, 52.1),
    "mbod": (32.9, 27.8, 31.4, 26.5),
    "mcg": (73.4, 65.9, 58.4, 57.6),
    "rbd": (32.4, 27.7, 31.3, 26.8),
    "yolo-grid": (48.0, 50.0, 46.2, 48.0),
}
# With YOLO's boxes: AP30, AP50, AP75 and ABO.
TABLE_5_2: dict[str, Row] = {
    "box": (54.1, 21.2, 2.0, 38.1),
    "grabcut": (51.4, 40.0, 12.7, 42.7),
    "kmeans-mid": (33.6, 7.7, 0.2, 29.7),
    "kmeans-overlap-adaptive": (38.3, 15.9, 1.3, 33.0),
    "kmeans-overlap": (39.0, 17.9, 1.4, 32.7),
    "mbod": (26.7, 3.4, 0.1, 26.6),
    "mcg": (46.6, 27.6, 7.3, 39.9),
    "rbd": (26.1, 9.2, 1.0, 25.6),
    "yolo-grid": (39.3, 12.7, 0.5, 30.6),
}
# Milliseconds an image, their deviation and the mIoU, without and with the CRF; on a Core i5-750 and a GTX 1070.
TABLE_5_3: dict[str, Row] = {
    "box": (90, 82, 52.2, None, None, None),
    "grabcut": (2583, 1801, 62.0, 3250, 2127, 57.1),
    "kmeans-mid": (1516, 949, 42.9, 2618, 1492, 51.3),
    "kmeans-overlap-adaptive": (3212, 610, 47.1, 4236, 1294, 54.2),
    "kmeans-overlap": (3266, 607, 53.9, 4397, 1289, 52.1),
    "mbod": (1426, 893, 31.4, 2295, 1374, 26.5),
    "mcg": (20089, 8965, 58.4, 22970, 9464, 57.6),
    "rbd": (13426, 10527, 31.3, 14249, 11100, 26.8),
    "yolo-grid": (101, 80, 46.2, 623, 550, 48.0),
}
# AP30, AP50, AP75, ABO and mIoU: of the baselines, and of MNC by its masks and its training images.
TABLE_5_4_BASELINES: dict[str, Row] = {
    "box": (54.0, 21.2, 1.9, 39.0, 54.2),
    "grabcut": (51.4, 39.9, 12.7, 50.8, 62.0),
    "mcg": (46.6, 27.6, 7.2, 44.9, 58.4),
}
TABLE_5_4: dict[tuple[str, str], Row] = {
    ("given", "SBD"): (68.0, 58.3, 24.4, 60.2, 61.2),
    ("grabcut", "SBD"): (57.9, 45.3, 14.1, 49.5, 52.7),
    ("grabcut", "VOC"): (54.0, 41.5, 12.6, 49.3, 50.0),
    ("mcg", "SBD"): (58.1, 43.8, 11.6, 48.2, 53.9),
    ("mcg", "VOC"): (56.0, 41.0, 11.0, 49.8, 52.0),
    ("grabcut-mcg", "SBD"): (52.5, 41.2, 12.4, 44.6, 50.8),
    ("grabcut-mcg", "VOC"): (51.3, 39.6, 12.9, 46.7, 50.1),
}
# AP50 of Weak-MNC on GrabCut's masks and of Full-MNC, and their difference.
TABLE_5_5: dict[str, Row] = {
    "bicycle": (0.2, 0.2, 0.0),
    "sofa": (42.7, 46.7, 4.0),
    "chair": (9.6, 14.3, 4.6),
    "boat": (36.9, 41.5, 4.6),
    "tvmonitor": (61.5, 66.6, 5.1),
    "cat": (81.5, 89.1, 7.6),
    "bus": (69.3, 79.0, 9.7),
    "train": (74.6, 85.6, 11.0),
    "cow": (57.1, 68.8, 11.7),
    "dog": (71.2, 85.0, 13.8),
    "aeroplane": (59.6, 73.8, 14.2),
    "bottle": (25.5, 40.7, 15.2),
    "pottedplant": (13.8, 29.6, 15.8),
    "bird": (63.8, 80.1, 16.3),
    "diningtable": (25.3, 41.8, 16.5),
    "horse": (51.4, 68.8, 17.4),
    "sheep": (39.9, 58.0, 18.1),
    "person": (43.6, 64.8, 21.2),
    "motorbike": (48.0, 73.8, 25.8),
    "car": (29.9, 58.6, 28.7),
    "mean": (45.3, 58.3, 13.0),
}
# Semantic mIoU. The thesis quotes DeepLab's from Khoreva et al. 2017.
TABLE_5_6: dict[str, Row] = {
    "DeepLab on M∩G+": (65.7,),
    "YOLO and grabcut": (62.0,),
    "YOLO and mcg": (58.4,),
    "Full-MNC": (60.7,),
    "Weak-MNC on grabcut": (52.7,),
    "Weak-MNC on mcg": (53.9,),
    "Weak-MNC on grabcut-mcg": (50.8,),
}
# AP50, AP75 and ABO. DeepLab-BOX's are quoted too, and are on Fast R-CNN's boxes.
TABLE_5_8: dict[str, Row] = {
    "DeepLab-BOX, full": (47.5, 20.2, 51.1),
    "Full-MNC": (58.3, 24.4, 60.2),
    "DeepLab-BOX, weak": (44.8, 16.3, 49.1),
    "Weak-MNC on grabcut": (45.3, 14.1, 49.5),
    "Weak-MNC on mcg": (43.8, 11.6, 48.2),
    "Weak-MNC on grabcut-mcg": (41.2, 12.4, 44.6),
}
# AP50 and AP70 on SBD's validation images.
TABLE_5_7: dict[str, Row] = {
    "given": (65.1, 45.4),
    "grabcut": (48.4, 25.7),
    "mcg": (50.2, 25.9),
    "grabcut-mcg": (42.9, 23.5),
}
# Khoreva et al. 2017, supplement. The mean IoU with the true boxes.
TABLE_S1: dict[str, Row] = {
    "densecut": (52.5,),
    "box-crf": (71.1,),
    "grabcut": (72.9,),
    "kgrabcut": (73.5,),
    "grabcut-plus": (75.2,),
}
# The mean IoU on VOC 2012 test, and that of each class in the order of their names.
_S2 = {
    "Box": ("62.2 62.6 24.5 63.7 56.7 68.1 84.3 75.0 72.3 27.2 63.5 61.7 68.2 56.0 70.9 72.8 49.0 66.7 45.2 71.8 58.3"),
    "Box^i": (
        "63.5 67.7 25.5 67.3 58.0 62.8 83.1 75.1 78.0 25.5 64.7 60.8 74.0 62.9 74.6 73.3 50.0 68.5 43.5 71.6 56.7"
    ),
    "M∩G+": (
        "67.5 78.1 31.1 72.4 61.0 67.2 84.2 78.2 81.7 27.6 68.5 62.1 76.9 70.8 78.0 76.3 51.7 78.3 48.3 74.2 58.6"
    ),
    "M∩G+, semi": (
        "66.9 75.8 32.3 75.9 60.1 65.7 82.9 75.0 79.5 29.5 68.5 60.6 76.2 68.6 76.9 75.2 53.2 76.6 49.5 73.8 58.6"
    ),
    "Full": (
        "70.5 85.3 38.3 79.4 61.4 68.9 86.4 82.1 83.6 30.3 74.5 53.8 78.0 77.0 83.7 81.8 55.6 79.8 45.9 79.3 63.4"
    ),
    "Box^i, with COCO": (
        "66.7 69.0 27.5 77.1 61.9 65.3 84.2 75.5 83.2 25.7 73.6 63.6 78.2 69.3 75.3 75.2 51.0 73.5 46.2 74.4 60.4"
    ),
    "M∩G+, with COCO": (
        "69.9 82.5 33.4 82.5 59.5 65.8 85.3 75.6 86.4 29.3 77.1 60.8 80.7 79.0 80.5 77.6 55.9 78.4 48.6 75.2 61.5"
    ),
    "M∩G+, semi, with COCO": (
        "72.8 87.6 37.7 86.7 65.5 67.3 86.8 81.1 88.3 30.7 77.3 61.6 82.7 79.4 84.1 82.0 60.3 84.0 49.4 77.8 64.7"
    ),
    "Full, with COCO": (
        "73.2 88.8 37.3 83.8 66.5 70.1 89.0 81.4 87.3 30.2 78.8 61.6 82.4 82.3 84.4 82.2 59.1 85.0 50.8 79.7 63.8"
    ),
}
TABLE_S2: dict[str, Row] = {name: tuple(map(float, row.split())) for name, row in _S2.items()}
# The mIoU after the last round of figure S1, where the text gives it.
RECURSION = {"Box enforcing and outlier reset": 55.6, "Both, and the CRF": 61.0}
