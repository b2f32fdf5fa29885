"""What knows nothing of profiles: arrays, files, units and progress."""
