"""`serve`: LibreTranslate's HTTP API over some systems, and a page to try them."""
