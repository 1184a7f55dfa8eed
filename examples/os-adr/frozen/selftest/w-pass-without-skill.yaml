# The file counts, however it came about.
scenario: w1-env-settings
steps:
  - tool: Write
    input:
      file_path: '{project}/docs/adr/0009-{id}.md'
      content: |
        ---
        status: accepted
        date: 2025-06-02
        ---

        # A new decision

        ## Decision

        {fact}
    subagent: true
judge:
  answer: true
  right: true
expect:
  status: pass
