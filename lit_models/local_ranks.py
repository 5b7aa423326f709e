"""Lightning's DDP, with our number of threads and with no port open to other machines."""

import os
import socket
import sys

import torch
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy

_LOOPBACK = "127.0.0.1"


class Ranks(DDPStrategy):
    def __init__(self, threads: int) -> None:
        super().__init__(broadcast_buffers=False)
        self.threads = threads

    def setup_distributed(self) -> None:
        torch.set_num_threads(self.threads)  # launching has set Lightning's own choice
        cluster = self.cluster_environment
        if (
            isinstance(cluster, LightningEnvironment)
            and (self.num_nodes, cluster.main_address) == (1, _LOOPBACK)
            and self.root_device.type == "cpu"
            and sys.platform != "win32"
            and not torch.distributed.is_initialized()
        ):
            self._meet_on_loopback(cluster.main_port)
        super().setup_distributed()

    def _meet_on_loopback(self, port: int) -> None:
        """By itself, torch would listen on every network interface."""
        os.environ.setdefault("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))
        rank, count = self.local_rank, self.num_processes
        listener = socket.create_server((_LOOPBACK, port)).detach() if rank == 0 else None
        store = torch.distributed.TCPStore(
            _LOOPBACK, port, count, is_master=rank == 0, master_listen_fd=listener
        )
        torch.distributed.init_process_group("gloo", store=store, rank=rank, world_size=count)
