"""Usage: python3 -m support.kubelet CLUSTER_FOLDER METRICS_PORT"""

import sys
import threading
from pathlib import Path

from support.certificates import KeyPair
from support.cluster import Cluster
from support.kubelet.kubelet import Kubelet
from support.kubelet.metrics_server import metrics_server

cluster = Cluster(Path(sys.argv[1]))
kubelet = Kubelet(cluster)
server = metrics_server(kubelet, int(sys.argv[2]), KeyPair.at(cluster.folder / "server"))
threading.Thread(target=server.serve_forever, args=[3600], daemon=True).start()
kubelet.run()
