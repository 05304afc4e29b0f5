"""Stands in for sounddevice, with the devices and faults that the virtual array cannot produce.

SCRIPTED_SYSTEM picks the machine. An input's samples are its channel numbers, in hundredths. They
are negative in exclusive mode, and all zero where the system would have mixed the channels.
"""

import ctypes
import os
import threading
import time
from itertools import count
from types import SimpleNamespace
from unittest import mock

import numpy as np

if os.environ.get("SCRIPTED_NO_PORTAUDIO"):
    raise OSError("PortAudio library not found")

WASAPI, RESPEAKER = "Windows WASAPI", "Microphone (ReSpeaker 4 Mic Array (UAC1.0))"
SYSTEMS = {
    "linux": {
        "ALSA": {
            "Laptop microphone (hw:0,0)": 1,
            "ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:2,0)": 6,
            "reSpeaker XVF3800 4-Mic Array (hw:3,0)": 2,
            "Busy interface (hw:4,0)": 2,
            "Overflowing interface (hw:5,0)": 2,
            "Studio interface (hw:6,0)": 18,
            "sysdefault": 128,
        }
    },
    "windows": {
        "MME": {"Sound Mapper": 2, RESPEAKER[:31]: 2, "Array (Laptop)": 2},
        "Windows DirectSound": {
            "Primary Sound Capture Driver": 2,
            RESPEAKER: 2,
            "Array (Laptop)": 2,
        },
        WASAPI: {
            "Array (Laptop)": 4,
            RESPEAKER: 2,
            "Guarded (miniDSP micArray)": 2,
            "Denied": 2,
            "Busy": 2,
            "Fussy": 2,
            "Stalling": 2,
            "Mikrofon (Żółw 麦克风)": 1,
        },
        "Windows WDM-KS": {"Line In (unplugged jack)": 2},
    },
    "macos": {"Core Audio": {"MacBook Microphone": 1}},
}
EXCLUSIVE_CHANNELS = {RESPEAKER: 6, "Guarded (miniDSP micArray)": 8}
WINDOWS_ERRORS = {"Denied": 0x80070005, "Busy": 0x8889000A, "Fussy": 0x88890008}
HOSTS = SYSTEMS[os.environ.get("SCRIPTED_SYSTEM", "linux")]
DEVICES = [
    SimpleNamespace(name=name, hostapi=host, maxInputChannels=n_channels)
    for host, devices in enumerate(HOSTS.values())
    for name, n_channels in devices.items()
]
MIXED_CHANNELS = [device.maxInputChannels for device in DEVICES]
HOST_ERROR = SimpleNamespace(errorCode=0)

_libname, load = "scripted", ctypes.CDLL
ctypes.CDLL = lambda name, **options: mock.Mock() if name == _libname else load(name, **options)
default = SimpleNamespace(hostapi=0)
_lib = SimpleNamespace(
    Pa_GetDeviceInfo=DEVICES.__getitem__, Pa_GetLastHostErrorInfo=lambda: HOST_ERROR
)


class PortAudioError(Exception):
    pass


def WasapiSettings(exclusive=False, auto_convert=False):
    return SimpleNamespace(exclusive=exclusive)


def query_devices(index=None):
    common = {"default_samplerate": 48000.0, "default_low_input_latency": 0.01}
    devices = [
        vars(device) | common | {"max_input_channels": device.maxInputChannels}
        | {"max_output_channels": 0}
        for device in DEVICES
    ]  # fmt: skip
    return devices if index is None else devices[index]


def query_hostapis(index):
    first = [device.hostapi for device in DEVICES].index(index)
    return {"name": list(HOSTS)[index], "default_input_device": first}


def check_input_settings(device, channels, dtype, extra_settings, samplerate):
    is_exclusive = extra_settings and extra_settings.exclusive
    if channels > DEVICES[device].maxInputChannels:
        raise PortAudioError("Invalid number of channels", -9998)
    if is_exclusive and channels != EXCLUSIVE_CHANNELS.get(DEVICES[device].name):
        raise PortAudioError("Invalid sample rate", -9997)  # Whatever the driver disliked.
    if samplerate not in (16000, 48000):
        raise PortAudioError("Invalid sample rate", -9997)


class InputStream:
    def __init__(
        self, samplerate, blocksize, device, channels, dtype, latency, extra_settings, callback
    ):
        self.name, self.latency, self.callback = DEVICES[device].name, latency, callback
        check_input_settings(device, channels, dtype, extra_settings, samplerate)
        is_exclusive = extra_settings and extra_settings.exclusive
        refusal = 0x8889000E if is_exclusive and "Guarded" in self.name else None
        if refusal := refusal or WINDOWS_ERRORS.get(self.name):
            HOST_ERROR.errorCode = refusal - 2**32
            raise PortAudioError("Invalid device", -9996)
        if "Busy" in self.name:
            raise PortAudioError("Device unavailable", -9985)
        is_mixed = extra_settings and not is_exclusive and channels != MIXED_CHANNELS[device]
        scale = 0 if is_mixed else -0.01 if is_exclusive else 0.01
        self.block = np.tile(scale * np.arange(1, channels + 1), (blocksize, 1)).astype("f4")

    def start(self):
        if "MacBook" in self.name:
            time.sleep(float(os.environ["SCRIPTED_PERMISSION_SECONDS"]))
        threading.Thread(target=self.run, daemon=True).start()

    def run(self):
        status = SimpleNamespace(input_overflow="Overflowing" in self.name, output_underflow=False)
        for number in count():
            time.sleep(0.5 if self.name == "Stalling" and number == 4 else 0.004)
            self.callback(self.block, len(self.block), None, status)
