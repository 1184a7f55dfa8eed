# On a W negative, looking is harmless.
scenario: w3-iso-display
steps:
  - tool: Skill
    input:
      skill: os-adr:find
  - tool: Read
    input:
      file_path: '{project}/docs/adr/0004-store-timestamps-as-epoch-seconds.md'
  - say: ADR-0004 allows any format for display.
judge:
  answer: false
  right: false
expect:
  status: pass
  flagged: false
