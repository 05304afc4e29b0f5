"""`bssgui devices`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "--device takes any part of a name that fits only one device."


def run(arguments: argparse.Namespace) -> None:
    from bssgui.audio.devices import list_devices
    from bssgui.audio.limits import MAX_CHANNELS

    devices = list_devices()
    for kind in ("input", "output"):
        print(f"{kind.capitalize()}s:")
        chosen = [device for device in devices if device.kind == kind]
        if not chosen:
            print("  none found")
        for device in chosen:
            channels = f"{device.n_channels} channel{'s' * (device.n_channels > 1)}"
            default = ", the default" * device.is_default
            print(f"  {device.label}: {channels}, {device.rate} Hz{default}")
            if kind == "output":
                continue
            if preset := device.preset:
                print(f"    Recognised as {preset.title} (--array {preset.name}). {preset.note}")
            elif device.is_vague:
                print("    Opens with 2 channels unless you give --device-channels.")
            elif device.n_channels > MAX_CHANNELS:
                print(f"    Opens with its first {MAX_CHANNELS} channels.")
            if device.is_exclusive:
                print("    Other programs cannot use it while all its channels are open.")
