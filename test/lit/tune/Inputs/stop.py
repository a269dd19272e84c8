"""Runs a search, sends it the named signal once it has saved something, and prints its status."""

import os
import signal
import subprocess
import sys
import time

with subprocess.Popen(sys.argv[2:]) as search:
    while not os.path.exists("out.json") and search.poll() is None:
        time.sleep(0.05)
    search.send_signal(signal.Signals["SIG" + sys.argv[1]])
print(search.returncode)
