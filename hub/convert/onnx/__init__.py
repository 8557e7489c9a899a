"""Export to ONNX, and a static site that runs the result in a browser."""
