"""The model test: rules.py says what should happen, and sequence.py checks that it does."""
