"""The translator: from text as it is written to finished text, with a whole system."""
