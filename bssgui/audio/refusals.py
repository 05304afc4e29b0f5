"""Why a device did not open, and what to do about it."""

import sys

from bssgui.audio.devices import Device, DeviceLost
from bssgui.audio.routes import CORE_AUDIO, WASAPI, Route
from bssgui.core.errors import InputError

_HOST_ERROR, _BAD_CHANNEL_COUNT, _BAD_RATE, _INVALID_DEVICE = -9999, -9998, -9997, -9996
_BAD_SAMPLE_FORMAT, _UNAVAILABLE = -9994, -9985
_E_ACCESSDENIED, _NO_EXCLUSIVE_MODE, _UNPLUGGED = 0x80070005, 0x8889000E, 0x88890004
_IN_USE = {0x8889000A, 0x8878000A}  # WASAPI's and DirectSound's
_BAD_FORMAT = {0x88890008, 0x88780064, 32}  # WASAPI's, DirectSound's and MME's
_EACCES, _EBUSY = -13, -16

_PERMISSIONS = {
    "win32": "allow desktop apps to use the microphone in Settings → Privacy & security → "
    "Microphone",
    "darwin": "allow bssgui, or the terminal that started it, in System Settings → Privacy & "
    "Security → Microphone, and start it again",
}


def silence_remedy() -> str:
    """For an input that sends nothing but zeros, as a forbidden one does on macOS."""
    unmute = "unmute the input in the system's mixer"
    return f"{unmute}, or {_PERMISSIONS[sys.platform]}" if sys.platform in _PERMISSIONS else unmute


def unanswered(device: Device) -> DeviceLost:
    return DeviceLost(f'The input device "{device.name}" sends nothing: {_PERMISSIONS["darwin"]}.')


def explain(
    device: Device, route: Route, n_channels: int, rate: int, error: Exception, cause: int
) -> InputError:
    """`error` is PortAudio's, and `cause` the system's own code behind its latest error."""
    code = error.args[1] if len(error.args) > 1 else 0
    on_windows = route.host_api == "MME" or route.host_api.startswith("Windows")
    if code not in (_HOST_ERROR, _INVALID_DEVICE):
        cause = 0  # It is left over from an earlier call.
    elif on_windows:
        cause &= 0xFFFFFFFF
    is_input = device.kind == "input"

    if code == _BAD_CHANNEL_COUNT:
        problem = (
            f"does not open with {n_channels} channels: "
            f"try the number that it carries, which is at most {device.n_channels}"
        )
    elif code == _BAD_RATE and rate != device.rate:
        problem = f"does not run at {rate} Hz: try its own rate, {device.rate} Hz"
    elif code in (_BAD_RATE, _BAD_SAMPLE_FORMAT) or cause in _BAD_FORMAT:
        where = "the system's sound settings"
        where = "Audio MIDI Setup" if route.host_api == CORE_AUDIO else where
        problem = (
            f"refuses {n_channels} channels at {rate} Hz: "
            f"give the channels and the rate that {where} show for it"
        )
    elif cause == _NO_EXCLUSIVE_MODE:
        problem = (
            f"gives all {n_channels} channels only in exclusive mode: allow applications to take "
            "exclusive control, under Advanced in its sound properties"
        )
    elif cause == _EACCES:
        problem = "may not be used by this account: add it to the group audio, and log in again"
    elif cause == _E_ACCESSDENIED or (
        code == _HOST_ERROR and on_windows and is_input and cause not in {*_IN_USE, _UNPLUGGED}
    ):
        problem = f"may not be used: {_PERMISSIONS['win32']}"
    elif (
        code == _UNAVAILABLE
        or cause in {*_IN_USE, _EBUSY}
        or (code == _INVALID_DEVICE and route.host_api == WASAPI and not cause)
    ):
        problem = "is busy: close the other program that is using it"
    else:
        problem = f"cannot be opened ({error.args[0]}): plug it in again"
    return InputError(f'The {device.kind} device "{device.name}" {problem}.')
