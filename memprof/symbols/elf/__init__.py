"""Read ELF files: headers, build ids, compressed sections and symbol tables."""
