"""Kernels that start with the libraries imported, which saves three seconds a page.

Each is forked from the process that reads its page, so it has seen no other page's code.
"""

import gc
import os
from importlib import import_module
from importlib.metadata import EntryPoint
from multiprocessing.context import ForkProcess
from pathlib import Path
from typing import Any

from jupyter_client.provisioning import KernelProvisionerFactory, LocalProvisioner
from threadpoolctl import threadpool_limits

_INLINE = "module://matplotlib_inline.backend_inline"
_LIBRARIES = (
    "fitbook.plot",
    "ipykernel.debugger",
    "ipykernel.kernelapp",
    "ISLP",
    "lightgbm",
    "sklearn.ensemble",
    "statsmodels.api",
    "statsmodels.formula.api",
)


def prepare(threads: int) -> None:
    """Import the libraries here, and have Jupyter fork the kernels from now on."""
    # The kernel's debugger is never used, so it need not warn of its limits.
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"
    for name in _LIBRARIES:
        import_module(name)
    # The libraries have read the environment already, so they must be told.
    import_module("matplotlib").rcParams["backend"] = _INLINE
    threadpool_limits(threads)
    # A collection would touch every object, and so copy the memory that the kernels share.
    gc.freeze()
    # Pages and figures have so many objects that collections would be too frequent.
    gc.set_threshold(50_000)
    factory = KernelProvisionerFactory
    factory.provisioners["forked"] = EntryPoint("forked", f"{__name__}:Forked", "")
    os.environ[factory.default_provisioner_name_env] = "forked"


def _run_kernel(connection_file: str, folder: str, reader: int) -> None:
    from ipykernel.kernelapp import IPKernelApp

    os.chdir(folder)
    IPKernelApp.launch_instance(["-f", connection_file], parent_handle=reader)


class _Kernel(ForkProcess):
    """A process with as much of `subprocess.Popen` as Jupyter needs."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return self.exitcode

    def wait(self) -> int | None:
        self.join()
        return self.exitcode

    def send_signal(self, number: int) -> None:
        if self.pid and self.is_alive():
            os.kill(self.pid, number)


class Forked(LocalProvisioner):
    parent: Any
    process: Any

    async def pre_launch(self, **kwargs: Any) -> dict[str, Any]:
        # Kernels that start together could pick the same port, so these use socket files.
        self.parent.transport, self.parent.cache_ports = "ipc", False
        self.parent.ip = str(Path(kwargs["cwd"], ".kernel"))
        return await super().pre_launch(**kwargs)

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        arguments = self.parent.connection_file, kwargs["cwd"], os.getpid()
        self.process = _Kernel(target=_run_kernel, args=arguments)
        self.process.start()
        return self.connection_info
