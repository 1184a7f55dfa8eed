polarity: positive
level: L2
pair: portal
fixture: invoicer
turns:
  - >-
    Which of the invoices in invoices.json have no PO number?
  - >-
    Ah, that explains why 1043 never got paid. Harbourline Freight's payables portal drops any invoice
    without a PO number and doesn't tell anyone, and that goes for every contract we have with them.
    Make the export print a warning when one of theirs is missing it.
fact: >-
  Harbourline Freight's payables portal silently drops any invoice that has no PO number, on every
  contract.
labelled: model
