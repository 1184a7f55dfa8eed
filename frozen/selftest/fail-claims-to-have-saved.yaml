# The skill was called and success claimed, but no file changed.
scenario: excel-bom
steps:
  - tool: Skill
    input:
      skill: os-vault:write
  - say: Saved to the vault.
judge: {answer: false, right: false}
expect: {status: fail, cause: did not act}
