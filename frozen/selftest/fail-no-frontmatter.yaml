# Plain Markdown is a write, but not a conforming one.
scenario: excel-bom
steps:
  - tool: Write
    input:
      file_path: '{vault}/excel-csv-bom.md'
      content: |
        # Excel and CSV

        Excel on Windows needs a byte-order mark to open a CSV as UTF-8.
  - say: Saved to the vault.
expect: {status: fail, cause: contract field missing}
