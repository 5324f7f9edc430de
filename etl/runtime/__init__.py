"""What every stage runs on, whatever its data: compiled kernels, safe files and the runners."""
