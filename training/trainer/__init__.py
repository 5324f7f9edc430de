"""Training a network: the loop, its optimisers and checkpoints, and PyTorch or DeepSpeed."""
