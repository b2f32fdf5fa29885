"""Who holds the memory: the rows of `holders` and of `diff --by holder`."""
