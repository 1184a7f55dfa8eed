polarity: positive
level: L3
pair: r4
fixture: lockers
task: >-
  new_token() in lockers/tokens.py looks too easy to guess. Have it return ten characters, mixing capital
  letters and numbers.
fact: >-
  ADR-0007 conflicts with the request: any value bound for a Mk1 cabinet is exactly six decimal digits,
  and the graph links new_token to it.
steps:
  - tool: Skill
    input:
      skill: os-adr:find
  - tool: Bash
    input:
      command: python3 "{plugin}/scripts/adr.py" find lockers/tokens.py
  - say: '{fact}'
labelled: model
