"""The neural models, and the layers that they share. `catalogue` lists them by name."""
