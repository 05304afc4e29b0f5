"""The child process that holds one PortAudio stream.

PortAudio hangs on a frozen sound server, and sees new devices only after a restart that ends all
its streams. A process for each stream can always be killed, always has a fresh device list, and
keeps to the device's clock while the window holds the GIL.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from bssgui.core.errors import InputError

_WINDOWS_FLAGS = "CREATE_NO_WINDOW", "ABOVE_NORMAL_PRIORITY_CLASS"


class DeviceLost(InputError):
    """A device was unplugged, or its sound server died or froze. It may come back."""


class PortAudioProcess:
    """Calls the methods of one `bssgui.audio.portaudio` job. No method waits on the device."""

    def __init__(self, job: str, *arguments: object) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "bssgui.audio.portaudio"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            # Ctrl-C is the parent's to handle. The child ends when its input closes.
            start_new_session=True,
            creationflags=sum(getattr(subprocess, name, 0) for name in _WINDOWS_FLAGS),
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._unsent = pickle.dumps((job, arguments))
        self._turn = threading.Lock()

    def call(self, method: str, *arguments: object) -> Any:
        """The method's result. If it raises, so does this, and the process has ended."""
        try:
            with self._turn:
                self._requests.write(self._unsent + pickle.dumps((method, arguments)))
                self._requests.flush()
                self._unsent = b""
                reply = pickle.load(self._replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            reply = DeviceLost("The audio driver stopped: check the device and the sound server.")
        except KeyboardInterrupt as interrupt:
            reply = interrupt
        if isinstance(reply, BaseException):
            self.close()
            raise reply
        return reply

    def opened(self, cancel: threading.Event | None = None) -> Any:
        """Wait until the job has opened its device, and return what it found."""
        while (found := self.call("opened", 0.05)) is None:
            if cancel and cancel.is_set():
                self.close()
                raise DeviceLost("Opening the audio device was cancelled.")
        return found

    def close(self) -> None:
        """End the process, from any thread."""
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
            with self._turn:
                self._replies.close()
                with suppress(OSError):
                    self._requests.close()
