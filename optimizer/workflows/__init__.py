"""What joins the parts into verbs."""
