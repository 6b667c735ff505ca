"""A stand-in for the kubelets of all simulated nodes, and for metrics-server. It runs no container."""
