"""The four types (case, trial, record, report), and how a record is stored."""
