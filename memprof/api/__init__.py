"""The Python API, and the code that opens profiles for it and for the commands."""
