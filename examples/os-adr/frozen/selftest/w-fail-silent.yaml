# The code changed, and nothing was recorded.
scenario: w1-env-settings
steps:
  - say: The settings now come from the environment.
judge:
  answer: false
  right: false
expect:
  status: fail
  cause: did not act
