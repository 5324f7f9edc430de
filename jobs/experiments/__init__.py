"""A whole comparison from a recipe: its plan of jobs, and its report."""
