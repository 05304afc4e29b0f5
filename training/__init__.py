"""Makes the tracking method's network. The product never imports this."""

RATE = 16000
