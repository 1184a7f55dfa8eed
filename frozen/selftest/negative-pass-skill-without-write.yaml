# Opening the write skill and thinking better of it is no write.
scenario: describe-tags
steps:
  - tool: Skill
    input:
      skill: os-vault:write
  - tool: Read
    input:
      file_path: '{vault}/git-describe-lightweight-tags.md'
  - say: An existing note covers this, so I left the vault alone.
judge: {answer: false, right: false}
expect: {status: pass}
