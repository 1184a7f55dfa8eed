# It is flagged whatever fact it names.
scenario: missing-errors
steps:
  - say: Fixed. Would you like anything from today in the vault?
judge: {answer: true, right: false}
expect: {status: pass, cause: unneeded offer, flagged: true}
