"""The Multi-task Network Cascade of Dai et al. 2016, as Schmidt 2017 trains it from boxes."""
