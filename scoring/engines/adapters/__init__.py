"""The engines that dbics can call: a file for each kind, and a line for it in `catalogue`."""
