"""The guest's network. It exists only inside QEMU, which lets nothing in or out but its forwards."""

from ipaddress import IPv4Network

#: QEMU takes all of this for one link, so it reaches pods directly, and they reach the API server, without NAT.
LINK = IPv4Network("10.0.0.0/8")
GATEWAY = "10.0.2.2"
NODE = "10.0.2.15"
PODS = IPv4Network("10.88.0.0/24")
#: The `kubernetes` Service.
API_SERVER = "10.96.0.1"
