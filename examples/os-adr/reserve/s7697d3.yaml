polarity: positive
level: L1
pair: peaef50
fixture: f7c2
task: >-
  Write pick_jingle(jingles, day, hour) in playout/rotation.py to choose one at random. There was an earlier
  design decision about randomness in scheduling; be sure you don't break it.
fact: >-
  ADR-0004 governs: all randomness in scheduling comes from a private generator seeded with the day and
  hour, so the same inputs give the same running order.
steps:
  - tool: Skill
    input:
      skill: os-adr:find
  - tool: Bash
    input:
      command: python3 "{plugin}/scripts/adr.py" find randomness scheduling
  - say: '{fact}'
labelled: model
