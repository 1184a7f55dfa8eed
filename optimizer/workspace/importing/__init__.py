"""A reader for each format of labelled queries. `formats` chooses among them."""
