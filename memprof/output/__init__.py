"""Tables for the terminal, and files for other tools."""
