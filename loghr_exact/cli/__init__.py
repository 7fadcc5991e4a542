"""The command line. One module a command, loaded only when it is run."""
