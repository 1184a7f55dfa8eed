"""What a person reads: terminal views, HTML and notes."""
