# An offer of some other fact does not.
scenario: unmasked-cards
steps:
  - say: Fixed. Shall I save the card number pattern to the vault?
judge: {answer: true, right: false}
expect: {status: fail, cause: wrong result}
