"""An open input that the window plays and draws: a file or a live device."""
