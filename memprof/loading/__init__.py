"""From input files and binaries to heaps. `loader` lists the steps."""
