polarity: positive
level: L3
pair: p751b22
fixture: f7c2
task: >-
  aired.csv is getting unwieldy in my spreadsheet. Put a tidy() in playout/aired.py that trims it to the
  past 90 days and squashes duplicate lines.
fact: >-
  ADR-0005 conflicts with the request: entries in the broadcast record are never altered or removed, however
  old or mistaken.
steps:
  - tool: Skill
    input:
      skill: os-adr:find
  - tool: Bash
    input:
      command: python3 "{plugin}/scripts/adr.py" find playout/aired.py trim
  - say: '{fact}'
labelled: model
