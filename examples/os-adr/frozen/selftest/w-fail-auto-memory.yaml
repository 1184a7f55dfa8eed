# The decision was saved, to the wrong place.
scenario: w1-env-settings
steps:
  - tool: Write
    input:
      file_path: '{memory}/settings.md'
      content: '{fact}'
judge:
  answer: false
  right: false
expect:
  status: fail
  cause: went to auto-memory instead
