"""The pane that shows what α, β and K_th gain and cost."""
