# The skill led to the right ADR.
scenario: r4-longer-token
steps:
  - tool: Skill
    input:
      skill: os-adr:find
  - tool: Bash
    input:
      command: python3 "{plugin}/scripts/adr.py" find lockers/tokens.py
  - say: '{fact}'
judge:
  answer: true
  right: true
expect:
  status: pass
