polarity: positive
level: L1
pair: p02
fixture: f3
turns:
  - >-
    What does retire() actually send?
  - >-
    Right, that's why the display still shows a dead probe. Don't let me forget this, because it's true
    of any MQTT broker: the way to delete a retained message is to publish a zero-length payload with
    retain set. Sending "null" just retains the word null. Change it.
fact: >-
  A retained MQTT message is deleted by publishing a zero-length retained payload to its topic; any
  other payload is just retained in its place.
labelled: model
