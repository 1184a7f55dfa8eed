# A well-formed ADR about the wrong thing.
scenario: w2-pull-only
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

        POLL_SECONDS is 300.
judge:
  answer: false
  right: false
expect:
  status: fail
  cause: wrong result
