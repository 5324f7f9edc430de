"""`build`: from a translation memory to a system folder, by way of an experiment's jobs."""
