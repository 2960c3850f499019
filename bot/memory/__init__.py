"""What each persona knows: its file, the file's history, and search."""
