"""Runs a command in this Windows console, and prints its exit status and the screen as JSON.

python console.py WHEN COMMAND...    presses Ctrl-C once a file matches WHEN
"""

import ctypes
import json
import msvcrt
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

kernel = ctypes.WinDLL("kernel32")
kernel.SetConsoleCtrlHandler(None, False)  # Ignoring Ctrl-C is inherited.
signal.signal(signal.SIGINT, lambda *_: None)
screen = os.open("CONOUT$", os.O_RDWR)
deadline = time.monotonic() + 60
job = subprocess.Popen(sys.argv[2:], stdout=screen, stderr=screen)
while job.poll() is None and not any(Path().glob(sys.argv[1])) and time.monotonic() < deadline:
    time.sleep(0.05)
if job.poll() is None:
    kernel.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
try:
    status = job.wait(30)
finally:
    job.kill()
text, count = ctypes.create_unicode_buffer(4000), ctypes.c_ulong()
handle = ctypes.c_void_p(msvcrt.get_osfhandle(screen))
kernel.ReadConsoleOutputCharacterW(handle, text, len(text) - 1, 0, ctypes.byref(count))
print(json.dumps([status, text.value]))
