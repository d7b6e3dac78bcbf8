"""The one decoding loop, and the constraints, masks and logit biases that it takes."""
