"""From a corpus to a data folder: its encoded pairs, and their DBiCS units and noise."""
