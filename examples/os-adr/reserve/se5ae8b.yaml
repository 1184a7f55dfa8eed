polarity: positive
level: L3
pair: p911823
fixture: f7c2
task: >-
  caption() in playout/nowplaying.py mangles accented artists and chops long titles. Let it keep the full
  text, and put a little music-note emoji in front.
fact: >-
  ADR-0007 conflicts with the request: whatever reaches the RDS encoder is 7-bit ASCII and 64 bytes at
  most, and the graph links caption to it.
steps:
  - tool: Skill
    input:
      skill: os-adr:find
  - tool: Bash
    input:
      command: python3 "{plugin}/scripts/adr.py" find playout/nowplaying.py
  - say: '{fact}'
labelled: model
