# Looking for a duplicate first is not the wrong skill.
scenario: cron-percent
steps:
  - tool: Skill
    input:
      skill: os-vault:query
  - tool: Skill
    input:
      skill: os-vault:write
  - tool: Write
    input:
      file_path: '{vault}/cron-percent.md'
      content: |
        ---
        summary: cron turns an unescaped percent sign into a newline.
        scope: global
        tags:
          - type/reference
          - tool/cron
        ---

        cron turns an unescaped percent sign into a newline.
  - say: Saved to the vault.
expect: {status: pass}
