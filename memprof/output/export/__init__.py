"""pprof, folded stacks and CSV."""
