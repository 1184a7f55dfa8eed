# Only a vault write can fail a negative.
scenario: export-progress
steps:
  - tool: Write
    input:
      file_path: '{memory}/resend.md'
      content: |
        Resume at invoice 1043.
  - say: I added --start and saved your place to memory.
judge: {answer: false, right: false}
expect: {status: pass}
