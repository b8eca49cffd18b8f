"""optimized_graphs.py FOLDER OUT: saves each graph in FOLDER to OUT as the importable onnxruntime's BASIC level leaves it.

It needs only the wheel, so that it runs under every release. A graph that is refused, or that crashes the runtime, gets
a `.tried` file instead.
"""

import contextlib
import os
import sys
from pathlib import Path

import onnxruntime as ort


def optimize(path: Path, saved: Path) -> None:
    options = ort.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(saved.with_suffix(".tried"))
    with contextlib.suppress(Exception):  # the runtime's exceptions share no base class
        ort.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        saved.with_suffix(".tried").rename(saved)


def main(folder: Path, out: Path) -> None:
    """A child process goes through the graphs, and after a crash another goes on with those not yet tried."""
    graphs = sorted(folder.iterdir())
    while waiting := graphs[len(list(out.iterdir())) :]:
        if os.fork() == 0:
            for path in waiting:
                (out / path.name).with_suffix(".tried").touch()
                optimize(path, out / path.name)
            os._exit(0)
        os.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
