"""`bssgui devices`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "--device takes any part of a name that fits only one device."


def run(arguments: argparse.Namespace) -> None:
    from bssgui.audio.devices import list_devices
    from bssgui.audio.limits import MAX_CHANNELS
    from bssgui.audio.presets import preset_for_device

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
            if preset := preset_for_device(device.name):
                print(f"    Recognised as {preset.title} (--array {preset.name}). {preset.note}")
            elif device.n_channels > MAX_CHANNELS:
                print("    Opens with 2 channels unless you give --device-channels.")
