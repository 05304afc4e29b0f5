"""Kurtosis-gated ICA with a blind spatial subtraction array (BSSA).

After Fujihara et al., "Performance improvement of higher-order ICA using learning period detection
based on closed-form second-order ICA and kurtosis" (2008). Equation numbers are the paper's. In
here a block is laid out as `planes` describes.
"""
