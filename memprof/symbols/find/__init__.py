"""Find binaries and their debug files, on disk or through debuginfod."""
