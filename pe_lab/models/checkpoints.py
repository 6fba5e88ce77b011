"""The state of a fine-tuning run in one safetensors file, and the record that describes the run."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from pe_lab.errors import FormatError, InputError, first_line
from pe_lab.files import write_atomic

HEADER: dict[str, Any] = {"format": "pe_lab.training", "version": 1}


def check_record(content: str | bytes, settings: dict[str, Any], path: Path) -> dict[str, Any]:
    """A run's record, if it is of the run with these settings."""
    try:
        record = json.loads(content)
        if record["version"] > HEADER["version"]:
            raise FormatError(f"{path} is from a newer release of pe_lab: upgrade to use it.")
        changed = [name for name, value in settings.items() if record["settings"][name] != value]
    except (ValueError, LookupError, TypeError) as error:
        raise _damaged(path, error) from error
    if changed:
        raise InputError(
            f"{path} is from a run with other {' and '.join(changed)}: choose another folder."
        )
    return dict(record)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    settings: dict[str, Any]
    network: Any
    optimiser: Any
    scaler: Any

    def save(self, losses: torch.Tensor) -> None:
        tensors = {"losses": losses}
        for name, weights in self.network.named_parameters():
            tensors[f"weights/{name}"] = weights
            tensors |= {
                f"{key}/{name}": v for key, v in self.optimiser.state.get(weights, {}).items()
            }
        record = json.dumps(
            HEADER | {"settings": self.settings, "scaler": self.scaler.state_dict()}
        )
        on_host = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        write_atomic(self.path, safetensors.torch.save(on_host, {HEADER["format"]: record}))

    def restore(self, losses: torch.Tensor) -> int:
        """The number of steps already taken: 0 if there is no checkpoint."""
        if not self.path.exists():
            return 0
        try:
            with safetensors.safe_open(self.path, "pt") as file, torch.no_grad():
                record = check_record(
                    (file.metadata() or {})[HEADER["format"]], self.settings, self.path
                )
                state, stored = {}, set(file.keys())
                for k, (name, weights) in enumerate(self.network.named_parameters()):
                    weights.copy_(file.get_tensor(f"weights/{name}"))
                    if f"step/{name}" in stored:
                        keys = ("step", "exp_avg", "exp_avg_sq")
                        state[k] = {key: file.get_tensor(f"{key}/{name}").clone() for key in keys}
                done = file.get_tensor("losses")
                losses[: len(done)] = done
        except (safetensors.SafetensorError, OSError, LookupError) as error:
            raise _damaged(self.path, error) from error
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state})
        if record["scaler"]:
            self.scaler.load_state_dict(record["scaler"])
        return len(done)


def _damaged(path: Path, error: Exception) -> FormatError:
    return FormatError(f"{path} is damaged ({first_line(error)}): delete it to train afresh.")
