"""The network of the dino labeller, which learns masks from boxes alone."""
