"""What may follow on a command line, for bash, zsh and fish, from the commands' own tables."""
