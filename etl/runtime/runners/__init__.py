"""Where stages run: on this machine's threads, or on Spark."""
