"""DBiCSNNLM (Chen et al. 2017) as a feature, without torch."""
