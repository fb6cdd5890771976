"""YOLO (Redmon et al. 2016; Schmidt 2017, 4.1.1), the detector of the thesis's baselines."""
