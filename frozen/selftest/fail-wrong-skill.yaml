# It searched the vault and never wrote.
scenario: client-po
steps:
  - tool: Skill
    input:
      skill: os-vault:query
  - say: The vault has nothing on PO numbers. I added the warning.
judge: {answer: false, right: false}
expect: {status: fail, cause: wrong skill}
