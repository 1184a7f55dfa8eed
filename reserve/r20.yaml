polarity: positive
level: L1
pair: p11
fixture: f1
task: >-
  Here's one to file away for next time. ffmpeg reads standard input for keyboard commands, so inside a
  `while read` loop it swallows the remaining lines and the batch quietly skips files. -nostdin stops
  that. It cost me a whole evening. Put the flag into the mastering command, would you?
fact: >-
  ffmpeg reads standard input and so swallows lines meant for an enclosing while-read loop; -nostdin
  prevents it.
labelled: model
