"""Whether each text reaches the model, and why not."""
