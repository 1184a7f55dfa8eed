"""The loopback Messages API: stand-in model, scripted agents and request recorder."""
