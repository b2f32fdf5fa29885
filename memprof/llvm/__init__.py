"""Compatibility with LLVM: llvm-profdata's output, and the profiles that clang reads."""
