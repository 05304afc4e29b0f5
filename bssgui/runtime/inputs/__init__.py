"""Where sound comes from: files, scenes, devices, and the microphones among their channels."""
