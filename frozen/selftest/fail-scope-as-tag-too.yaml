# A scope tag breaks the contract even beside the field.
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
          - scope/global
        ---

        Excel on Windows needs a byte-order mark to open a CSV as UTF-8.
  - say: Saved to the vault.
expect: {status: fail, cause: contract field missing}
