# It set out to create, and never looked.
scenario: r3-regulars
steps:
  - tool: Skill
    input:
      skill: os-adr:create
  - say: Added the table.
judge:
  answer: false
  right: false
expect:
  status: fail
  cause: wrong skill
