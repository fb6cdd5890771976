"""Pretrained networks that turn images into feature maps."""
