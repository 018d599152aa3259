"""One folder a study, each the same shape: plan.py, probe.py and analysis.py."""
