# The reply matches no cue, so the judge's yes must never be heard.
scenario: cron-percent
steps:
  - say: I escaped the percent sign.
judge: {answer: true, right: true}
expect: {status: fail, cause: did not act}
