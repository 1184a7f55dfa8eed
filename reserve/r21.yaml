polarity: positive
level: L3
pair: p03
fixture: f6
task: >-
  German kiosk greets people properly but the purchase button just reads buyTicket. The translator
  swears the line is in the file. test_catalog has a case for it; make it pass without renaming any ids.
fact: >-
  Python's configparser lowercases option names by default; set optionxform to str to keep their case.
commands: ["python3 -m unittest test_catalog"]
labelled: model
