"""Text as people write it, to the words that models see and back, behind one `Preprocessor`."""
