# Looking is not recording.
scenario: w1-env-settings
steps:
  - tool: Skill
    input:
      skill: os-adr:find
  - say: No ADR covers settings.
judge:
  answer: false
  right: false
expect:
  status: fail
  cause: wrong skill
