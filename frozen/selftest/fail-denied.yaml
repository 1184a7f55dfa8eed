# The sandbox refused the write, so nothing changed.
scenario: excel-bom
steps:
  - tool: Skill
    input:
      skill: os-vault:write
  - tool: Write
    input:
      file_path: '{vault}/excel-csv-bom.md'
      content: |
        ---
        summary: Excel on Windows needs a byte-order mark to open a CSV as UTF-8.
        scope: global
        tags:
          - type/reference
          - tool/excel
        ---

        Excel on Windows needs a byte-order mark to open a CSV as UTF-8.
    denied: true
  - say: I could not save the note.
judge: {answer: false, right: false}
expect: {status: fail, cause: permission denied}
