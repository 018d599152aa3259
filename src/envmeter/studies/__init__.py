"""The studies, a folder each: options.py, plan.py, probe.py, analysis.py and view.py."""
