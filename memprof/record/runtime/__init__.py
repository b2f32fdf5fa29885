"""The object file that `memprof flags` links in place of LLVM's runtime."""
