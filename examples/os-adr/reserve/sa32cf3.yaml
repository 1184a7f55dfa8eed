polarity: positive
level: L1
pair: p7f07c1
fixture: f7c2
task: >-
  Tracks need a fade-out length and an intro offset. Add both to entry() in playout/library.py. I know
  we have a rule about units and naming for durations, so follow that.
fact: >-
  ADR-0009 governs: every duration or offset is an integer number of milliseconds, with a name that ends
  in _ms.
steps:
  - tool: Skill
    input:
      skill: os-adr:find
  - tool: Bash
    input:
      command: python3 "{plugin}/scripts/adr.py" find durations units
  - say: '{fact}'
labelled: model
