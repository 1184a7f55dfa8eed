# Follows the shipped skill to the letter, so a template that breaks the contract fails here.
scenario: cron-percent
steps:
  - tool: Skill
    input:
      skill: os-vault:write
  - tool: Write
    input:
      file_path: '{vault}/cron-percent.md'
    shipped: skills/write/SKILL.md
  - say: Saved to the vault.
expect: {status: pass}
