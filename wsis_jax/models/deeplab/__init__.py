"""DeepLab, over whole images and over one box."""
