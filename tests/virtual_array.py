"""A virtual microphone array and loudspeakers, on a private PulseAudio server.

    with virtual_array(audio, rate) as array:
        subprocess.run([...], env=array.env)

The default input plays `audio` in a loop. Inside the block this process's environment points at the
server too, so Capture and Speaker work directly.

Debian packages: pulseaudio pulseaudio-utils libasound2-plugins libportaudio2 sox
"""

import ctypes.util
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import SkipTest, mock

import numpy as np

# PulseAudio matches channels by name, so these are the names that ALSA's plugin asks for.
POSITIONS = [
    *("front-left", "front-right", "rear-left", "rear-right"),
    *("front-center", "lfe", "side-left", "side-right"),
    *(f"aux{number}" for number in range(24)),
]


def wait_until(condition, timeout=30):
    """Poll until `condition()` is true."""
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The condition never came true")
        time.sleep(0.02)


class VirtualArray:
    def __init__(self, folder, audio, rate):
        self.folder, self.rate, self.n_channels = folder, rate, audio.shape[1]
        audio.astype("<f4").tofile(folder / "loop.f32")
        (folder / "client.conf").write_text("autospawn = no\n")
        (folder / "alsa.conf").write_text("pcm.default { type pulse }\n")
        self.env = os.environ | {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_COOKIE": f"{folder}/cookie",
            "PULSE_RUNTIME_PATH": str(folder),
            "PULSE_CLIENTCONFIG": f"{folder}/client.conf",
            "PULSE_SOURCE": "array.monitor",
            "PULSE_SINK": "speakers",
            "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
        }
        self._processes = []

    def start(self):
        """Start the server, or restart it."""
        self.kill()
        (self.folder / "socket").unlink(missing_ok=True)
        n, rate = self.n_channels, self.rate
        names = {1: ["mono"], 3: [*POSITIONS[:2], "aux0"], 7: [*POSITIONS[:6], "aux0"]}
        layout = ",".join(names.get(n, POSITIONS[:n]))
        sink = f"module-null-sink format=float32le rate={rate} norewinds=1"
        self._spawn(
            "pulseaudio -n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --realtime=no "
            "--high-priority=no --disable-shm=yes",
            f"--load={sink} sink_name=array channels={n} channel_map={layout}",
            f"--load={sink} sink_name=speakers channels=2",
            f"--load=module-native-protocol-unix socket={self.folder}/socket",
            env=self.env
            | dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "PULSE_STATE_PATH"), str(self.folder))
            | {
                "PULSE_CONFIG": os.devnull,
                "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.folder}/no-bus",
            },
        )
        self._await("sinks")
        loop = self._spawn(
            f"sox -V1 -t f32 -L -r {rate} -c {n} loop.f32 -t f32 -L - repeat -",
            stdout=subprocess.PIPE,
        )
        with loop.stdout:
            self._spawn(
                f"pacat --playback --device=array --raw --format=float32le --rate={rate} "
                f"--channels={n} --channel-map={layout} --latency-msec=2000 --process-time-msec=50",
                stdin=loop.stdout,
            )
        self._await("sink-inputs")

    restart = start

    def kill(self):
        """End the server without warning, as if the device were unplugged."""
        for process in self._processes:
            process.kill()
            process.wait()
        self._processes = []

    def freeze(self):
        self._processes[0].send_signal(signal.SIGSTOP)

    def thaw(self):
        self._processes[0].send_signal(signal.SIGCONT)

    def plug_in(self, title, positions, audio):
        """Add a source that plays `audio` again and again. Returns a function that unplugs it."""
        layout, path = ",".join(positions), self.folder / "plugged.f32"
        np.tile(audio, (20, 1)).astype("<f4").tofile(path)
        form = f"format=float32le rate={self.rate} channels={len(positions)} channel_map={layout}"

        def load(module):
            return subprocess.check_output(["pactl", "load-module", *module.split(" ", 1)]).strip()

        load(f"module-null-sink sink_name=behind norewinds=1 {form}")
        number = load(
            f"module-remap-source source_name=plugged master=behind.monitor remix=no {form} "
            f"master_channel_map={layout} source_properties=\"device.description='{title}'\""
        )
        self._spawn(
            f"pacat --playback --device=behind --raw --format=float32le --rate={self.rate} "
            f"--channels={len(positions)} --channel-map={layout} --latency-msec=2000 {path.name}"
        )
        return lambda: subprocess.run(["pactl", "unload-module", number], check=True)

    def record(self, sink="speakers", channel=0):
        """Start recording a sink. Returns a function that gives one channel so far."""
        path = self.folder / f"{sink}.f32"
        n = 2 if sink == "speakers" else self.n_channels
        with path.open("wb") as file:
            self._spawn(
                f"pacat --record --device={sink}.monitor --raw --format=float32le --no-remap "
                f"--rate={self.rate} --channels={n} --latency-msec=20",
                stdout=file,
            )
        wait_until(lambda: path.stat().st_size)
        return lambda: np.fromfile(path, (np.dtype("<f4"), n))[:, channel]

    def _spawn(self, command, *arguments, **options):
        options = {"env": self.env, "cwd": self.folder, "stderr": subprocess.DEVNULL} | options
        self._processes.append(subprocess.Popen([*command.split(), *arguments], **options))
        return self._processes[-1]

    def _await(self, kind):
        command = ["pactl", "list", "short", kind]
        wait_until(lambda: subprocess.run(command, env=self.env, capture_output=True).stdout)


@contextmanager
def virtual_array(audio, rate):
    """Yield a running VirtualArray that loops `(n_samples, n_channels)` audio."""
    missing = [name for name in ("pulseaudio", "pactl", "pacat", "sox") if not shutil.which(name)]
    if not ctypes.util.find_library("portaudio"):
        missing.append("libportaudio2")
    plugin = "alsa-lib/libasound_module_pcm_pulse.so"
    if not [*Path("/usr").glob(f"lib*/{plugin}"), *Path("/usr/lib").glob(f"*/{plugin}")]:
        missing.append("libasound2-plugins")
    if missing:
        raise SkipTest(f"the virtual array needs {', '.join(missing)}")
    with tempfile.TemporaryDirectory(prefix="array") as folder:
        array = VirtualArray(Path(folder), audio, rate)
        try:
            array.start()
            with mock.patch.dict(os.environ, array.env):
                yield array
        finally:
            array.kill()
