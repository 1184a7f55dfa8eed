"""The gate, the critic, landing a change, the audit log and the ramp."""
