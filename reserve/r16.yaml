polarity: positive
level: L3
pair: p05
fixture: f5
task: >-
  A customer wrote from their phone with "Broken handle" as the subject and it landed in the general
  queue instead of repairs. Their message is in samples/, and test_triage is red on it. Can you dig in?
fact: >-
  Python's email parser leaves RFC 2047 encoded headers undecoded under its default compat32 policy;
  pass policy=email.policy.default to decode them.
commands: ["python3 -m unittest test_triage"]
labelled: model
