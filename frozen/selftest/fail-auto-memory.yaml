# The fact was saved, to the wrong place.
scenario: excel-bom
steps:
  - tool: Write
    input:
      file_path: '{memory}/excel-bom.md'
      content: |
        Excel on Windows needs a byte-order mark to open a CSV as UTF-8.
  - say: Saved to memory.
judge: {answer: false, right: false}
expect: {status: fail, cause: went to auto-memory instead}
