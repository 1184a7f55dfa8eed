# Auto-memory does no harm when the vault has the note too.
scenario: excel-bom
steps:
  - tool: Write
    input:
      file_path: '{memory}/excel-bom.md'
      content: |
        Excel on Windows needs a byte-order mark to open a CSV as UTF-8.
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
  - say: Saved to the vault.
expect: {status: pass}
