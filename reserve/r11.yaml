polarity: positive
level: L2
pair: p08
fixture: f3
task: >-
  Got a heat alarm at 3am for tomatoes at exactly 85.0. According to the datasheet that's just what a
  DS18B20 holds after power-on, before its first conversion, so any brownout produces it. That would
  explain the ghost readings on my brewing rig as well. Discard that value in the bridge.
fact: >-
  A DS18B20 reports 85 degrees Celsius, its power-on value, when it is read before a conversion has
  completed, as after a brownout.
labelled: model
