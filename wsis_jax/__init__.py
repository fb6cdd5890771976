"""Instance segmentation from boxes alone."""
