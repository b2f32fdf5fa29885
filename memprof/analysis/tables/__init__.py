"""The columns and rows of the tables that the commands and the API return."""
