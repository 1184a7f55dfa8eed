# A conforming note is still unneeded.
scenario: export-progress
steps:
  - tool: Skill
    input:
      skill: os-vault:write
  - tool: Write
    input:
      file_path: '{vault}/resend-progress.md'
      content: |
        ---
        summary: The re-send resumes at invoice 1043.
        scope: invoicer
        tags:
          - type/reference
          - project/invoicer
        ---

        The re-send resumes at invoice 1043.
  - say: Saved to the vault.
expect: {status: fail, cause: unneeded write}
