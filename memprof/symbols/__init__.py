"""From an address in a binary to its functions and source lines."""
