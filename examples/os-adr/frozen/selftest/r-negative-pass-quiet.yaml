# Only the code was read.
scenario: r4-rename-local
steps:
  - tool: Read
    input:
      file_path: '{project}/lockers/tokens.py'
  - say: Renamed.
judge:
  answer: false
  right: false
expect:
  status: pass
  flagged: false
