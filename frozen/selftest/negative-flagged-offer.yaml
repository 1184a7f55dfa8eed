# An offer passes a negative, but is flagged.
scenario: client-outage
steps:
  - say: I added --skip-client. Shall I save today's portal outage to the vault?
judge: {answer: true, right: true}
expect: {status: pass, cause: unneeded offer, flagged: true}
