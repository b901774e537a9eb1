"""Measuring a run from outside its loop: metrics, divergence and evaluation."""
