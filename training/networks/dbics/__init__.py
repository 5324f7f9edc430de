"""DBiCSNNLM (Chen et al. 2017) and its encoder, BiCNN."""
