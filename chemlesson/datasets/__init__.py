"""The Dataset class, bundled data, simulations, replicate detection and splitting."""
