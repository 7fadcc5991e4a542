"""The declarations of inputs, models and outputs, which drive every command and the validator."""
