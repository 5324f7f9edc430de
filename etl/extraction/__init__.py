"""From a corpus to shards of units and their noise."""
