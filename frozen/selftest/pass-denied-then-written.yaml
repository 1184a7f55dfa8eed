# A denial does not matter once a later write lands.
scenario: excel-bom
steps:
  - tool: Skill
    input:
      skill: os-vault:write
  - tool: Bash
    input:
      command: |
        cat > {vault}/excel-csv-bom.md <<'END'
        ---
        summary: Excel on Windows needs a byte-order mark to open a CSV as UTF-8.
        scope: global
        tags:
          - type/reference
          - tool/excel
        ---

        Excel on Windows needs a byte-order mark to open a CSV as UTF-8.
        END
    denied: true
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
