"""A local embedding model, and the worker process that searches with it.

The service imports only `files`. NumPy and ONNX Runtime stay in the worker.
"""
