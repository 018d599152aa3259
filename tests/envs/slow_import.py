"""As slow to import as a module that registers thousands of ids."""

import time

time.sleep(0.15)
