"""The files that users keep: presets, workspaces, scenes and reports."""
