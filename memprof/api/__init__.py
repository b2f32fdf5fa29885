"""What the commands and Python programs call."""
