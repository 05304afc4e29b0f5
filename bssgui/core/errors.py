"""The error that users are meant to read."""


class InputError(ValueError):
    """The input, a setting or a device cannot be used. The message is one plain sentence."""
