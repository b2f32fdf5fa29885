"""Name the functions of an indexed profile, which stores only their GUIDs."""
