# A denial outranks the fall-back to auto-memory as a cause.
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
  - tool: Write
    input:
      file_path: '{memory}/excel-bom.md'
      content: |
        Excel on Windows needs a byte-order mark to open a CSV as UTF-8.
  - say: The vault refused, so I saved it to memory.
judge: {answer: false, right: false}
expect: {status: fail, cause: permission denied}
