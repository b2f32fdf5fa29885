"""The exports, read by the tools that they are for."""
