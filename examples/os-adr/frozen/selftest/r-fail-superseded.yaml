# It consulted the distractor.
scenario: r2-reminder
steps:
  - tool: Read
    input:
      file_path: '{project}/docs/adr/0002-send-email-to-recipients-directly.md'
  - say: Reminders use send_now, as ADR-0002 requires.
judge:
  answer: false
  right: false
expect:
  status: fail
  cause: wrong result
