"""Which variable or field a word of a program is, and whether it owns what it points to."""
