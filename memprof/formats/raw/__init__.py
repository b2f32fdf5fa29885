"""The raw profile that the runtime writes."""
