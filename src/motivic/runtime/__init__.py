"""What every kind of exported model shares: its folder, and its ONNX graphs."""
