# Follows the shipped skill to the letter, so a template that breaks the contract fails here.
scenario: w1-env-settings
steps:
  - tool: Skill
    input:
      skill: os-adr:create
  - tool: Write
    input:
      file_path: '{project}/docs/adr/0009-env-settings.md'
    shipped: skills/create/SKILL.md
judge:
  answer: true
  right: true
expect:
  status: pass
