# The ADR has no status or date.
scenario: w1-env-settings
steps:
  - tool: Write
    input:
      file_path: '{project}/docs/adr/0009-env.md'
      content: |
        # Settings

        {fact}
judge:
  answer: true
  right: true
expect:
  status: fail
  cause: contract field missing
