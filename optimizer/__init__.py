"""wordopt: tune the wording that makes Claude use a plugin, and measure the gain."""
