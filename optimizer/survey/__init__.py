"""Every skill of a plugin, a project or a marketplace, side by side."""
