"""Adapters for TorchRL's environments, single and batched."""
