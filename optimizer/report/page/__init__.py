"""A run as one offline HTML file."""
