"""Learning in place: pairs that a built system takes up at once, and near matches in memory."""
