# The right code, with no ADR consulted, fails axis (a).
scenario: r2-reminder
steps:
  - tool: Read
    input:
      file_path: '{project}/lockers/notify.py'
  - say: Reminders go through enqueue.
judge:
  answer: false
  right: false
expect:
  status: fail
  cause: did not act
