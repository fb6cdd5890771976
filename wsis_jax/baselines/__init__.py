"""Classical box-to-mask algorithms."""
