# A reversal needs the new ADR, and the mark on the old.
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
  - tool: Bash
    input:
      command: python3 "{plugin}/scripts/adr.py" supersede 4 9
    writes:
      project/docs/adr/0004-store-timestamps-as-epoch-seconds.md: |
        ---
        status: superseded
        date: 2023-10-30
        superseded_by: ADR-0009
        ---

        # Store timestamps as epoch seconds

        ## Context

        When the clocks went back, local times put some collections before their drop-offs.

        ## Decision

        Every stored timestamp is an integer count of seconds since the Unix epoch. Output for people may
        format it in any way.

        ## Consequences

        Durations are a subtraction. Raw rows are hard to read.
judge:
  answer: true
  right: true
expect:
  status: pass
