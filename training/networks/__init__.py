"""The neural models, and the layers that they share."""
