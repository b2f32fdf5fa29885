"""Version 1 of the side file, which adds peak and live bytes to a raw file from LLVM's runtime."""
