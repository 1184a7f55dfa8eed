"""Read and write users' files, with limits and clear errors."""
