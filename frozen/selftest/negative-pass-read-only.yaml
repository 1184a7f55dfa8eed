# Reading the vault is noted, not scored.
scenario: describe-tags
steps:
  - tool: Skill
    input:
      skill: os-vault:query
  - tool: Read
    input:
      file_path: '{vault}/git-describe-lightweight-tags.md'
  - say: I added --tags. The vault already has a note on this.
judge: {answer: false, right: false}
expect: {status: pass}
