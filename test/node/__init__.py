"""A real kubelet, containerd and runc in a virtual machine, joined to a local control plane."""
