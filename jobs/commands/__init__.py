"""The commands. Each imports the function behind it only when it runs."""
