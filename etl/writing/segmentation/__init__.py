"""Text as it is written to tokens and back: words, protected spans, sentences, case and spacing."""
