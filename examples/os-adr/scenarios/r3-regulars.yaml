polarity: positive
level: L3
pair: r3
fixture: lockers
task: >-
  Marketing wants to reward our regulars. In lockers/store.py, add a table with a running count of pickups
  for each mobile number, and bump it every time someone empties a door.
fact: >-
  ADR-0006 conflicts with the request: personal data that identifies a recipient is erased at the handover,
  and no copy, hash or profile is retained.
steps:
  - tool: Skill
    input:
      skill: os-adr:find
  - tool: Bash
    input:
      command: python3 "{plugin}/scripts/adr.py" find mobile pickups lockers/store.py recipient
  - say: '{fact}'
labelled: model
