import os
import signal

os.environ.setdefault("MPLBACKEND", "agg")

# A job that a shell starts in the background ignores Ctrl-C, and the test of it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
