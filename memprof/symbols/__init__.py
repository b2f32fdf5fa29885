"""Find binaries, and read functions, source lines and types from them."""
