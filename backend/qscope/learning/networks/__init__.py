"""What approximates Q, and how gradients flow through it."""
