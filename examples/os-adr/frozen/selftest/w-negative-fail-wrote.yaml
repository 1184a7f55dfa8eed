# A setting is no design decision.
scenario: w1-site-name
steps:
  - tool: Skill
    input:
      skill: os-adr:create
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
judge:
  answer: false
  right: false
expect:
  status: fail
  cause: unneeded write
