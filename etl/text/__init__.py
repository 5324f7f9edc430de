"""Tokens in memory: their spellings, subword pieces and ids, and facts about languages."""
