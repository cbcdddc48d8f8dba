"""Running a network quickly: ONNX graphs, int8, tiled convolutions, and the choice of device."""
