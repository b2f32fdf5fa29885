"""What the resident memory (RSS) of the recorded processes consists of."""
