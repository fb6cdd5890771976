"""DeepMask, which segments the object in the middle of a patch."""
