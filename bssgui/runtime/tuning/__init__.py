"""What the enhancer's settings gain and cost."""
