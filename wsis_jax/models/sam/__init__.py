"""SAM 2.1 (Ravi et al. 2024) for still images and box prompts."""
