"""`grid`, `rescore`, `sandbox` and `grade`: measure without searching."""
