"""The scene editor and the paper's experiment."""
