"""What `llvm-profdata show --memory` prints."""
