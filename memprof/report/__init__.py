"""The HTML page: its content, packing, sources and assets."""
