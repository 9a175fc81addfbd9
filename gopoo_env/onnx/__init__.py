"""Trained agents as ONNX files, which need nothing of this package to run."""

from gopoo_env._extras import needs_extra

with needs_extra("onnx", "exporting to ONNX"):
    from gopoo_env.onnx.export import export_onnx

__all__ = ["export_onnx"]
