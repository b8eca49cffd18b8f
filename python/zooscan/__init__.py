"""Scan a zoo of ONNX models for ONNX Runtime, without reading their weights.

Each function runs the `zooscan` command of its name, and each keyword is the flag of its name. A table is a list of
dictionaries, which `pandas.DataFrame` takes as it is.
"""

from ._binary import binary
from ._commands import check_config, extract, extract_partitions, fix, scan, upgrade, usability
from ._errors import UnreadableModels, ZooscanError, ZooscanWarning
from ._results import ConfigCheck, Fix, Row, Scan, Table, Upgrade, Usability

__all__ = [
    "ConfigCheck",
    "Fix",
    "Row",
    "Scan",
    "Table",
    "UnreadableModels",
    "Upgrade",
    "Usability",
    "ZooscanError",
    "ZooscanWarning",
    "binary",
    "check_config",
    "extract",
    "extract_partitions",
    "fix",
    "scan",
    "upgrade",
    "usability",
]
