"""Multiscale Combinatorial Grouping (Arbeláez et al. 2014; Schmidt 2017, 4.1.2.6), from boundary maps."""
