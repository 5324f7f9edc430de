"""The layers of trained networks, run without torch, which is slow to import."""
