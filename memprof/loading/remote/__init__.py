"""Read profiles from URLs."""
