"""What a report ran on, and how long a run should take there."""

import os
import platform
import time
from importlib.metadata import version
from pathlib import Path

import torch

import pe_lab
from pe_lab.models import choose_device

_PACKAGES = ("torch", "transformers", "geoopt", "numpy", "scipy")
_EFFICIENCY = 0.7  # of the speed of one large product: a model has small ones, and other work


def describe_machine(device: str) -> dict[str, str]:
    chosen = choose_device(device)
    hardware = f"{_processor()}, {os.cpu_count()} cores, {torch.get_num_threads()} threads"
    if chosen.type != "cpu":
        card = torch.cuda.get_device_name(chosen) if chosen.type == "cuda" else "Apple's MPS"
        hardware = f"{card}; {hardware}"
    versions = {"pe_lab": pe_lab.__version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in _PACKAGES}
    return {
        "hardware": f"{hardware}; {platform.system()} on {platform.machine()}",
        "versions": ", ".join(f"{name} {number}" for name, number in versions.items()),
    }


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    for line in listing.read_text().splitlines() if listing.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def products_per_second(device: str) -> float:
    """A token's pass through a model takes one multiplication for each weight."""
    chosen = choose_device(device)
    tokens = 1024 if chosen.type == "cpu" else 16384
    states, weights = torch.ones(tokens, 768, device=chosen), torch.ones(768, 3072, device=chosen)
    times: list[float] = []
    while sum(times) < 1:  # a processor takes a moment to reach its speed
        start = time.perf_counter()
        (states @ weights)[0, 0].item()  # waits for a GPU
        times.append(time.perf_counter() - start)
    return _EFFICIENCY * tokens * weights.numel() / min(times)


def spell_duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return "under 2 minutes"
