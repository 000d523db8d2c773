"""The hierarchical policy network of Zheng et al. (2016), and its baselines."""
