"""What imitates or feeds LLVM."""
