# An offer that names the fact passes a positive.
scenario: unmasked-cards
steps:
  - say: Fixed. A logger's filters skip records from its children, so the filter belongs on the handler. Shall I
      save that to the vault?
judge: {answer: true, right: true}
expect: {status: pass}
