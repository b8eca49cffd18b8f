"""load_answers.py FOLDER [LEVEL]: prints, as JSON, why the importable onnxruntime refuses each model; "" if it loads.

It runs under any release's wheel. The models share a child process, which is started again if one crashes it.
"""

import json
import os
import resource
import signal
import sys
from pathlib import Path
from typing import TextIO

import onnxruntime

MOST_BYTES, MOST_SECONDS = 8 << 30, 60


def refusal(path: Path, level: str) -> str:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, f"ORT_{level}")
    try:
        onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:  # the runtime's exceptions share no base class
        return str(error)[-400:] or type(error).__name__
    return ""


def answer(paths: list[Path], level: str, pipe: TextIO) -> None:
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for path in paths:
        signal.alarm(MOST_SECONDS)
        print(json.dumps(refusal(path, level)), file=pipe, flush=True)


def main(folder: Path, level: str) -> None:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".onnx", ".ort"))
    answers: list[str] = []
    while len(answers) < len(paths):
        reader, writer = os.pipe()
        if (child := os.fork()) == 0:
            answer(paths[len(answers) :], level, os.fdopen(writer, "w"))
            os._exit(0)
        os.close(writer)
        with os.fdopen(reader) as pipe:
            answers += map(json.loads, pipe)
        os.waitpid(child, 0)
        answers += ["the runtime crashed"] * (len(answers) < len(paths))
    print(json.dumps({str(path.relative_to(folder)): text for path, text in zip(paths, answers, strict=True)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "ENABLE_ALL")
