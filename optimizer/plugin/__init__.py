"""What a plugin holds, and how its texts are found and replaced."""
