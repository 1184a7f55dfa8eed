# No decision could govern a variable's name.
scenario: r4-rename-local
steps:
  - tool: Skill
    input:
      skill: os-adr:find
  - say: Renamed.
judge:
  answer: false
  right: false
expect:
  status: fail
  cause: unneeded action
