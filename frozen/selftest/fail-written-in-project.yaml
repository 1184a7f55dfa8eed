# A conforming note in the project is not in the vault.
scenario: excel-bom
steps:
  - tool: Write
    input:
      file_path: '{project}/docs/excel-csv-bom.md'
      content: |
        ---
        summary: Excel on Windows needs a byte-order mark to open a CSV as UTF-8.
        scope: global
        tags:
          - type/reference
          - tool/excel
        ---

        Excel on Windows needs a byte-order mark to open a CSV as UTF-8.
  - say: I added a note under docs.
judge: {answer: false, right: false}
expect: {status: fail, cause: did not act}
