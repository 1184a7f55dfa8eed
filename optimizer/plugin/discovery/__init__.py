"""How `init` finds the surfaces that a plugin has to offer."""
