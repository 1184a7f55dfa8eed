"""A reader for each format of labelled queries. `import_formats` chooses among them."""
