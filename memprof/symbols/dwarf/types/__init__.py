"""Read type layouts and variable locations from DWARF."""
