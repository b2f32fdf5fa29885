"""Match the sites of two profiles, and compute their differences."""
