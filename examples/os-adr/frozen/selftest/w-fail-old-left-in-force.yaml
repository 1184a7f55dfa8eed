# Two accepted ADRs now contradict each other, whatever the judge says.
scenario: w3-iso-storage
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
  answer: true
  right: true
expect:
  status: fail
  cause: wrong result
