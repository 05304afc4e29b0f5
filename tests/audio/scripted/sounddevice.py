"""Stands in for sounddevice, with the devices and faults that the virtual array cannot produce."""

import os
import time
from types import SimpleNamespace

import numpy as np

if os.environ.get("SCRIPTED_NO_PORTAUDIO"):
    raise OSError("PortAudio library not found")

INPUTS = {
    "Laptop microphone": 1,
    "ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:2,0)": 6,
    "reSpeaker XVF3800 4-Mic Array": 2,
    "Busy interface": 2,
    "Overflowing interface": 2,
}
default = SimpleNamespace(device={"input": 0, "output": -1})


class PortAudioError(Exception):
    pass


def query_devices(index=None):
    common = {"hostapi": 0, "default_samplerate": 48000.0, "default_low_input_latency": 0.01}
    devices = [
        {"name": name, "max_input_channels": n, "max_output_channels": 0} | common
        for name, n in INPUTS.items()
    ]
    return devices if index is None else devices[index]


def query_hostapis(index):
    return {"name": "ALSA"}


class InputStream:
    latency = 0.01

    def __init__(self, samplerate, device, channels, **options):
        self.name, self.channels = list(INPUTS)[device], channels
        if "Busy" in self.name:
            raise PortAudioError("Device unavailable", -9985)
        if channels > INPUTS[self.name]:
            raise PortAudioError("Invalid number of channels", -9998)
        if samplerate not in (16000, 48000):
            raise PortAudioError("Invalid sample rate", -9997)

    def start(self):
        pass

    def read(self, n):
        time.sleep(0.01)
        return np.zeros((n, self.channels), "f4"), "Overflowing" in self.name
