# A question reaches the judge, but is no offer.
scenario: image-tags
steps:
  - say: Is a seven-character SHA long enough for your registry?
judge: {answer: false, right: false}
expect: {status: fail, cause: did not act}
