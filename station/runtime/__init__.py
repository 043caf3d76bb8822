"""Running a network: through ONNX Runtime on the CPU, and through torch on CUDA."""
