"""The window around the tabs: menus, transport, messages and dialogs."""
