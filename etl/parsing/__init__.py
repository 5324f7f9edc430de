"""From raw text to tokens and trees."""
