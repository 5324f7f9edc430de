"""Translates HTML, PO and XLIFF in place: the text changes, and the rest of the file does not."""
