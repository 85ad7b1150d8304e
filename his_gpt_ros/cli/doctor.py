"""`his-ros doctor`: why nothing appears."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import tyro

from his_gpt_ros.common.installation import require_ros


@dataclass(frozen=True)
class DoctorOptions:
    """Listen to the running nodes, and say what is wrong. Exits with 1 if anything is."""

    namespace: str = ""
    seconds: float = 4.0
    """How long to listen."""


def main(arguments: Sequence[str]) -> int:
    options = tyro.cli(DoctorOptions, args=arguments, prog="his-ros doctor")
    require_ros()
    from rich.console import Console
    from rich.text import Text

    from his_gpt_ros.client import HisClient
    from his_gpt_ros.tools.checkup import Checkup

    console = Console(soft_wrap=True)
    with HisClient(options.namespace) as client, console.status("Listening"):
        checkup = Checkup(client.node)
        time.sleep(max(options.seconds, 0))
        findings = list(checkup.findings())
    for finding in findings:
        mark = ("ok     ", "green") if finding.is_fine else ("PROBLEM", "bold red")
        console.print(Text.assemble(mark, f" {finding.subject}: {finding.text}"))
    return 0 if all(finding.is_fine for finding in findings) else 1
